// Times random features in float32: OpenBLAS for the products, SLEEF for cos and
// sin, and plain loops, which the compiler vectorises, for the rest.
//
//	features forward|backward arccos|rbf ROWS FREQUENCIES INPUTS

#include <string.h>

#include "serve.h"
#include "vectors.h"

void sgemm_(const char *, const char *, int *, int *, int *, const float *, float *, int *, float *, int *, const float *, float *, int *);

static const float scale = 0.5, zero = 0, one = 1;
static int rbf, rows, n, inputs, stride;
static float *x, *omega, *phi, *dx, *domega, *dphi;

// cos_sin replaces the vector z at cosines by its cosines, and writes its sines.
static inline void cos_sin(float *cosines, float *sines) {
	floats z;
	memcpy(&z, cosines, sizeof z);
	__auto_type pair = SLEEF32(sincos, 35)(z);
	floats s = pair.x * scale, c = pair.y * scale;
	memcpy(sines, &s, sizeof s);
	memcpy(cosines, &c, sizeof c);
}

// A row's last vector may overhang, so rbf rows are padded to whole ones.
static void forward(void) {
	sgemm_("N", "N", &n, &rows, &inputs, rbf ? &one : &scale, omega, &n, x, &inputs, &zero, phi, &stride);
	if (!rbf) {
		for (size_t i = 0, size = (size_t)rows * n; i < size; i++) phi[i] = phi[i] > 0 ? phi[i] : 0;
		return;
	}
	for (float *row = phi; row < phi + (size_t)rows * stride; row += stride)
		for (int j = 0; j < n; j += sizeof(floats) / sizeof(float)) cos_sin(row + j, row + stride / 2 + j);
}

static void backward(void) {
	if (rbf) {
		for (size_t i = 0, half = stride / 2; i < (size_t)rows; i++) {
			float *restrict d = dphi + i * stride, *restrict p = phi + i * stride;
			for (size_t j = 0; j < half; j++) d[j] = p[j] * d[half + j] - p[half + j] * d[j];
		}
	} else {
		for (size_t i = 0, size = (size_t)rows * n; i < size; i++) dphi[i] = phi[i] > 0 ? dphi[i] : 0;
	}
	const float *gain = rbf ? &one : &scale;
	sgemm_("N", "T", &n, &inputs, &rows, gain, dphi, &stride, x, &inputs, &zero, domega, &n);
	sgemm_("T", "N", &inputs, &rows, &n, gain, omega, &n, dphi, &stride, &zero, dx, &inputs);
}

int main(int argc, char **argv) {
	if (argc != 6) {
		fputs("usage: features forward|backward arccos|rbf ROWS FREQUENCIES INPUTS\n", stderr);
		return 2;
	}
	int lanes = sizeof(floats) / sizeof(float);
	rbf = !strcmp(argv[2], "rbf");
	rows = atoi(argv[3]), n = atoi(argv[4]), inputs = atoi(argv[5]);
	stride = rbf ? 2 * ((n + lanes - 1) / lanes * lanes) : n;
	x = uniform((size_t)rows * inputs, sizeof(float), 1);
	dx = uniform((size_t)rows * inputs, sizeof(float), 1);
	omega = uniform((size_t)inputs * n, sizeof(float), 1);
	domega = uniform((size_t)inputs * n, sizeof(float), 1);
	phi = uniform((size_t)rows * stride, sizeof(float), 1);
	dphi = uniform((size_t)rows * stride, sizeof(float), 0); // zeros, as in the worker
	forward();
	return serve(strcmp(argv[1], "forward") ? backward : forward, NULL);
}
