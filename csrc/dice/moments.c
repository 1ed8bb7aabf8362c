/* The mean and the variance, measured from the median so that a large offset costs no digits. */
#include "dice/wide.h"
#include "oddsmith.h"

/* Rounding leaves this much of a mean that cancels, as a share of the mean distance from the median. */
static const double NOISE = 4e-15;

static inline double place_of(const double *places, const int64_t *wholes, size_t at) {
    return places ? places[at] : wholes ? (double)wholes[at] : (double)at;
}

odds_moments odds_find_moments(const double *pmf, const double *places, const int64_t *wholes, size_t size,
                               double origin, double unit, double faint) {
    odds_moments found = {0};
    careful_sum total = {0}, first = {0}, second = {0};
    for (size_t at = 0; at < size; at++)
        if (add_carefully(&total, pmf[at]) < 0.5 && at + 1 < size)
            found.centre = at + 1;
    const double centre = place_of(places, wholes, found.centre), weight = total.high + total.low;
    for (size_t at = 0; at < size; at++) {
        const double offset = place_of(places, wholes, at) - centre;
        if (pmf[at] < faint) {
            found.faint_count++;
            found.faint_distance = fmax(found.faint_distance, unit * fabs(offset));
        }
        if (pmf[at] > 0) {
            add_carefully(&first, pmf[at] * offset);
            found.distance += pmf[at] * fabs(offset);
        }
    }
    const double shift = (first.high + first.low) / weight;
    for (size_t at = 0; at < size; at++) {
        const double offset = place_of(places, wholes, at) - centre - shift;
        if (pmf[at] > 0)
            add_carefully(&second, pmf[at] * offset * offset);
    }
    const double variance = (second.high + second.low) / weight;
    found.variance = variance * unit * unit, found.stddev = sqrt(variance) * unit;
    found.mean = (origin + unit * centre) + (fabs(shift) < NOISE * found.distance ? 0 : unit * shift);
    found.distance *= unit;
    if (fabs(found.mean) < NOISE * found.distance)
        found.mean = isfinite(found.distance) ? 0 : INFINITY;
    found.is_sound = isfinite(found.mean + found.variance) && found.faint_distance == 0;
    return found;
}
