#include "oddsmith.h"

int odds_has_path(odds_path path) {
#if defined(__x86_64__)
    if (path == ODDS_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (path == ODDS_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (path == ODDS_NEON)
        return 1;
#endif
    return path == ODDS_PORTABLE;
}
