/* The sum of n fair dice with s sides.
 *
 * The counts a(k) of ways to total n + k have the generating function ((1 - x^s) / (1 - x))^n, so
 *
 *     k a(k) = (n + k - 1) a(k - 1) - (ns - k + s) a(k - s) + (n(s - 1) - k + s + 1) a(k - s - 1).
 *
 * The recurrence is stable up to the middle, and the rest is its mirror image. In plain doubles it loses four
 * digits by 10000d6, so a second recurrence carries the exact rounding error of each step. */
#include "dice/wide.h"
#include "oddsmith.h"
#include "vector_paths.h"

/* Counts are scaled down by 2^-SHRINK_BITS on passing TOO_LARGE. The newest is then above 2^100, so one
 * below NEGLIGIBLE is a probability under 1e-325. */
#define TOO_LARGE 0x1p900
#define SHRINK 0x1p-800
#define SHRINK_BITS 800
#define NEGLIGIBLE 0x1p-980

/* Scales the entries from `first` up to `end`, and returns the first that still matters. */
IN_EACH_PATH int64_t shrink(double *counts, double *errors, int64_t first, int64_t end) {
    for (; first < end && counts[first] < NEGLIGIBLE / SHRINK; first++)
        counts[first] = errors[first] = 0;
    for (int64_t k = first; k < end; k++) {
        counts[k] *= SHRINK;
        errors[k] *= SHRINK;
    }
    return first;
}

static double log10_of_share(double count, int64_t exponent, wide total) {
    int count_exponent, total_exponent;
    double ratio = frexp(count, &count_exponent) / frexp(total.high, &total_exponent);
    return log10(ratio) + (double)(exponent + count_exponent - total.exponent - total_exponent) * log10(2);
}

IN_EACH_PATH void fair_sum(int64_t dice, int64_t sides, double *pmf, double *log10_pmf) {
    const int64_t last = dice * (sides - 1), middle = last / 2;
    const wide total = wide_power(wide_from((double)sides), dice);
    double *counts = pmf, *errors = pmf + middle + 1; /* the upper half is free until the mirroring */
    double count = 1, error = 0;
    double k = 0, near = (double)(dice - 1), far = (double)(dice * sides + sides);
    int64_t exponent = 0, first = 0;

    for (int64_t at = 0;; at++) {
        if (log10_pmf)
            log10_pmf[at] = log10_pmf[last - at] = log10_of_share(count + error, exponent, total);
        if (at == middle)
            break;
        counts[at] = count;
        errors[at] = error;
        if (count > TOO_LARGE) {
            first = shrink(counts, errors, first, at + 1);
            count *= SHRINK;
            error *= SHRINK;
            exponent += SHRINK_BITS;
        }
        k += 1, near += 1, far -= 1;

        /* The two old terms, and all that is known of their error. */
        double old = 0, old_error = 0;
        const int64_t back = at + 1 - sides;
        if (back >= 0) {
            const double farther = far - (double)(dice - 1);
            const double before = back ? counts[back - 1] : 0, before_error = back ? errors[back - 1] : 0;
            const double gain = farther * before, loss = -far * counts[back];
            old = gain + loss;
            old_error = addition_error(gain, loss, old) +
                        fma(farther, before_error, fma(farther, before, -gain)) -
                        fma(far, errors[back], fma(far, counts[back], loss));
        }

        /* Each new value waits on the one before for a single multiply-add. */
        const double inverse = 1 / k, growth = near * inverse;
        const double next = fma(growth, count, old * inverse);
        const double recent = near * count, right_side = recent + old;
        const double residual = fma(-k, next, right_side) + addition_error(recent, old, right_side) +
                                (fma(near, count, -recent) + old_error);
        error = fma(growth, error, residual * inverse);
        count = next;
    }

    const double divisor = ldexp(total.high, (int)(total.exponent - exponent));
    for (int64_t at = first; at < middle; at++)
        pmf[at] = (counts[at] + errors[at]) / divisor;
    pmf[middle] = pmf[last - middle] = (count + error) / divisor;
    const double *restrict lower = pmf;
    double *restrict top = pmf + last;
    for (int64_t at = 0; at < middle; at++)
        top[-at] = lower[at];
}

#ifdef FOR_AVX2
/* The gain is the fused multiply-add, which baseline x86-64 has to call a function for. */
FOR_AVX2 static void fair_sum_avx2(int64_t dice, int64_t sides, double *pmf) {
    fair_sum(dice, sides, pmf, NULL);
}

FOR_AVX512 static void fair_sum_avx512(int64_t dice, int64_t sides, double *pmf) {
    fair_sum(dice, sides, pmf, NULL);
}
#endif

void odds_fair_sum(odds_path path, int64_t dice, int64_t sides, double *pmf, double *log10_pmf) {
#ifdef FOR_AVX2
    if (path != ODDS_PORTABLE && !log10_pmf) {
        (path == ODDS_AVX512 ? fair_sum_avx512 : fair_sum_avx2)(dice, sides, pmf);
        return;
    }
#endif
    (void)path;
    fair_sum(dice, sides, pmf, log10_pmf);
}
