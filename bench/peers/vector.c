// Times vector code at the widest registers of this x86-64 CPU.
//
//	vector peak float32|float64 FLOPS    independent fused multiply-adds
//	vector sincos|exp float32|float64 N  SLEEF, at its loosest full-range accuracy

#include <string.h>

#include "serve.h"
#include "vectors.h"

enum { chains = 12 }; // more than latency times ports

static long vectors;
static void *x, *y, *z;

#define DEFINE(vector, SLEEF) \
	static void peak_##vector(void) { \
		vector sum[chains], a = *(vector *)x; \
		memcpy(sum, y, sizeof sum); \
		for (long i = 0; i < vectors; i += 2 * chains) \
			_Pragma("GCC unroll 12") for (int j = 0; j < chains; j++) sum[j] = sum[j] * a + a; \
		memcpy(z, sum, sizeof sum); \
	} \
	static void sincos_##vector(void) { \
		for (long i = 0; i < vectors; i++) { \
			__auto_type pair = SLEEF(sincos, 35)(((vector *)x)[i]); \
			((vector *)y)[i] = pair.x, ((vector *)z)[i] = pair.y; \
		} \
	} \
	static void exp_##vector(void) { \
		for (long i = 0; i < vectors; i++) ((vector *)y)[i] = SLEEF(exp, 10)(((vector *)x)[i]); \
	}

DEFINE(floats, SLEEF32)
DEFINE(doubles, SLEEF64)

int main(int argc, char **argv) {
	if (argc != 4) {
		fputs("usage: vector peak|sincos|exp TYPE COUNT\n", stderr);
		return 2;
	}
	int single = !strcmp(argv[2], "float32"), peak = !strcmp(argv[1], "peak");
	size_t size = single ? sizeof(float) : sizeof(double), lanes = sizeof(floats) / size;
	vectors = atol(argv[3]) / lanes;
	size_t n = lanes * (peak ? chains : vectors);
	x = uniform(n, size, peak ? 0.5 : 10), y = uniform(n, size, 1), z = uniform(n, size, 1);
	if (peak) return serve(single ? peak_floats : peak_doubles, NULL);
	if (!strcmp(argv[1], "exp")) return serve(single ? exp_floats : exp_doubles, NULL);
	return serve(single ? sincos_floats : sincos_doubles, NULL);
}
