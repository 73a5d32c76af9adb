// Times a routine of any BLAS or LAPACK library.
//
//	blas LIBRARY gemm float32|float64 M N K
//	blas LIBRARY potrf L|U N

#include <dlfcn.h>
#include <string.h>

#include "serve.h"

static void (*gemm)(const char *, const char *, int *, int *, int *, void *, void *, int *, void *, int *, void *, void *, int *);
static void (*potrf)(const char *, int *, double *, int *, int *);

static int m, n, k;
static void *a, *b, *c, *one;
static double zero;
static const char *triangle;

// The row-major C = AB is the column-major Cᵀ = BᵀAᵀ.
static void multiply(void) { gemm("N", "N", &n, &m, &k, one, b, &n, a, &k, &zero, c, &n); }

static void restore(void) { memcpy(c, a, sizeof(double) * n * n); }

static void factorise(void) {
	int info;
	potrf(triangle, &n, c, &n, &info);
	if (info) abort();
}

static void *load(const char *library, const char *name) {
	void *handle = dlopen(library, RTLD_NOW), *symbol = handle ? dlsym(handle, name) : NULL;
	if (!symbol) {
		fprintf(stderr, "%s\n", dlerror());
		exit(1);
	}
	return symbol;
}

int main(int argc, char **argv) {
	if (argc == 7 && !strcmp(argv[2], "gemm")) {
		static float one32 = 1;
		static double one64 = 1;
		int single = !strcmp(argv[3], "float32");
		size_t size = single ? sizeof one32 : sizeof one64;
		one = single ? (void *)&one32 : &one64;
		gemm = load(argv[1], single ? "sgemm_" : "dgemm_");
		m = atoi(argv[4]), n = atoi(argv[5]), k = atoi(argv[6]);
		a = uniform((size_t)m * k, size, 1);
		b = uniform((size_t)k * n, size, 1);
		c = uniform((size_t)m * n, size, 1);
		return serve(multiply, NULL);
	}
	if (argc == 5 && !strcmp(argv[2], "potrf")) {
		potrf = load(argv[1], "dpotrf_");
		triangle = argv[3], n = atoi(argv[4]);
		a = uniform((size_t)n * n, sizeof(double), 1);
		c = uniform((size_t)n * n, sizeof(double), 1);
		for (size_t i = 0; i < (size_t)n; i++) ((double *)a)[i * n + i] = n + 1;
		return serve(factorise, restore);
	}
	fputs("usage: blas LIBRARY gemm TYPE M N K, or blas LIBRARY potrf L|U N\n", stderr);
	return 2;
}
