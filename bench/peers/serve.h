// The timing loop of the C peers. See ../README.md for the protocol.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

// serve answers each line of standard input with the seconds that one call of
// work takes. If there is a reset, it precedes every call and is not timed.
static int serve(void (*work)(void), void (*reset)(void)) {
	char line[16];
	long calls = 1;
	while (fgets(line, sizeof line, stdin)) {
		for (;;) {
			if (reset) reset();
			double start = now();
			for (long i = 0; i < calls; i++) work();
			double elapsed = now() - start;
			if (reset || elapsed >= 0.02) {
				printf("%.9g\n", elapsed / calls);
				break;
			}
			calls *= 2;
		}
		fflush(stdout);
	}
	return 0;
}

// uniform returns n floats (size 4) or doubles (size 8) in [-limit, limit],
// aligned to a page.
static inline void *uniform(size_t n, size_t size, double limit) {
	void *p;
	if (posix_memalign(&p, 4096, n * size)) abort();
	for (size_t i = 0; i < n; i++) {
		double v = limit * (2 * drand48() - 1);
		if (size == sizeof(float)) ((float *)p)[i] = v;
		else ((double *)p)[i] = v;
	}
	return p;
}
