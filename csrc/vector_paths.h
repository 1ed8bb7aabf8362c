/* Marks a function to be compiled for wider vectors than the baseline. Call it only where odds_has_path
 * allows: the build never assumes more of the processor than its architecture promises. */
#ifndef ODDSMITH_VECTOR_PATHS_H
#define ODDSMITH_VECTOR_PATHS_H

#if defined(__x86_64__)
#define FOR_AVX2 __attribute__((target("avx2,fma")))
#define FOR_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,avx2,fma")))
#endif

/* For a body that is written once and compiled again inside the function of each path. */
#define IN_EACH_PATH static inline __attribute__((always_inline))

#endif
