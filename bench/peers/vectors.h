// The widest vectors that the build may use, and SLEEF's functions on them.

#include <immintrin.h>
#include <sleef.h>

#ifdef __AVX512F__
typedef __m512 floats;
typedef __m512d doubles;
#define SLEEF32(name, ulps) Sleef_##name##f16_u##ulps##avx512f
#define SLEEF64(name, ulps) Sleef_##name##d8_u##ulps##avx512f
#else
typedef __m256 floats;
typedef __m256d doubles;
#define SLEEF32(name, ulps) Sleef_##name##f8_u##ulps##avx2
#define SLEEF64(name, ulps) Sleef_##name##d4_u##ulps##avx2
#endif
