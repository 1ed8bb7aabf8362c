/* The inner loop of the convolution. convolve.c includes this once per vector path, with these defined:
 * NAME, TARGET (the function's attribute), LANES, VECTOR, SPLAT(x) and MULTIPLY_ADD(a, b, c).
 *
 * sums[i] += taps[j] * signal[i - j], for each i below TILE and j below count. */
TARGET static void NAME(const double *taps, ptrdiff_t count, const double *signal, double *sums) {
    /* Taps that lie LANES apart meet the same vectors of the signal, so SHARED of them share each load. */
    enum { HELD = 8, SHARED = 4 };
    for (int start = 0; start < TILE; start += HELD * LANES) {
        VECTOR held[HELD], loaded;
        UNROLLED for (int i = 0; i < HELD; i++) held[i] = SPLAT(0);
        ptrdiff_t j = 0;
        for (; j + SHARED * LANES <= count; j += SHARED * LANES) {
            ROLLED for (ptrdiff_t lane = j; lane < j + LANES; lane++) {
                VECTOR tap[SHARED];
                UNROLLED for (int t = 0; t < SHARED; t++) tap[t] = SPLAT(taps[lane + t * LANES]);
                UNROLLED for (int v = 1 - SHARED; v < HELD; v++) {
                    memcpy(&loaded, signal + start - lane + v * LANES, sizeof loaded);
                    KEEP_IN_REGISTER(loaded);
                    UNROLLED for (int t = 0; t < SHARED; t++) {
                        if (v + t >= 0 && v + t < HELD)
                            held[v + t] = MULTIPLY_ADD(tap[t], loaded, held[v + t]);
                    }
                }
            }
        }
        for (; j < count; j++) {
            UNROLLED for (int i = 0; i < HELD; i++) {
                memcpy(&loaded, signal + start - j + i * LANES, sizeof loaded);
                held[i] = MULTIPLY_ADD(SPLAT(taps[j]), loaded, held[i]);
            }
        }
        UNROLLED for (int i = 0; i < HELD; i++) {
            memcpy(&loaded, sums + start + i * LANES, sizeof loaded);
            loaded += held[i];
            memcpy(sums + start + i * LANES, &loaded, sizeof loaded);
        }
    }
}

#undef NAME
#undef TARGET
#undef LANES
#undef VECTOR
#undef SPLAT
#undef MULTIPLY_ADD
