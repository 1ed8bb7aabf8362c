/* A purse's distribution, round by round. Only non-negative terms are added, so the tails stay right. */
#include <string.h>

#include "oddsmith.h"
#include "vector_paths.h"

enum { LANES = 16 };

/* The masses are held this many times too large, so that all that matters is far above the subnormal numbers,
 * which are slow and imprecise. What falls below NEGLIGIBLE, as a true probability 2^-1100, is dropped. */
static const double SCALE = 0x1p900, NEGLIGIBLE = 0x1p-200;

typedef struct {
    int64_t steps, outcomes, size, *live;
    const int64_t *gains;
    const double *chances, *roundings;
    double *mass, *spare, *below, *above, *inside;
} walk;

IN_EACH_PATH int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

IN_EACH_PATH double total(const double *mass, int64_t first, int64_t stop) {
    double sum = 0;
    if (stop - first >= LANES) {
        double lanes[LANES] = {0};
        for (; first + LANES <= stop; first += LANES)
            for (int lane = 0; lane < LANES; lane++)
                lanes[lane] += mass[first + lane];
        for (int lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
    }
    for (; first < stop; first++)
        sum += mass[first];
    return sum;
}

/* A chance that is rounded the same way in every round would add up to a bias. This is the chance or one of
 * its neighbours, chosen so that the rounds so far average out to the unrounded value. */
IN_EACH_PATH double dithered(double chance, double rounding, double round) {
    return chance + ((chance + (round + 1) * rounding) - (chance + round * rounding));
}

IN_EACH_PATH void play_round(walk w, int64_t step, const double *restrict now, double *restrict next) {
    int64_t first = w.live[0], stop = w.live[1];
    int64_t low = clamp(first + w.gains[0], 0, w.size),
            high = clamp(stop + w.gains[w.outcomes - 1], 0, w.size);
    double below = 0, above = 0;
    memset(next + low, 0, (size_t)(high - low) * sizeof *next);
    for (int64_t outcome = 0; outcome < w.outcomes; outcome++) {
        int64_t gain = w.gains[outcome];
        int64_t from = clamp(-gain, first, stop), to = clamp(w.size - gain, first, stop);
        double chance = dithered(w.chances[outcome], w.roundings[outcome], (double)step);
        below += chance * total(now, first, from);
        above += chance * total(now, to, stop);
        for (int64_t place = from; place < to; place++)
            next[place + gain] += chance * now[place];
    }
    while (low < high && next[low] < NEGLIGIBLE)
        low++;
    while (low < high && next[high - 1] < NEGLIGIBLE)
        high--;
    w.live[0] = low;
    w.live[1] = high;
    w.below[step] = below / SCALE;
    w.above[step] = above / SCALE;
    w.inside[step] = total(next, low, high) / SCALE;
}

IN_EACH_PATH void follow(walk w) {
    double *now = w.mass, *next = w.spare;
    for (int64_t place = w.live[0]; place < w.live[1]; place++)
        now[place] *= SCALE;
    for (int64_t step = 0; step < w.steps; step++) {
        play_round(w, step, now, next);
        double *done = now;
        now = next;
        next = done;
    }
    for (int64_t place = w.live[0]; place < w.live[1]; place++)
        w.mass[place] = now[place] / SCALE;
}

#if defined(__x86_64__)
FOR_AVX2 static void follow_avx2(walk w) {
    follow(w);
}
#endif

void odds_follow_walk(int64_t steps, int64_t outcomes, const int64_t *gains, const double *chances,
                      int64_t size, double *mass, double *spare, int64_t *live, odds_path path, double *below,
                      double *above, double *inside) {
    walk w = {steps, outcomes, size,  live,  gains, chances, chances + outcomes,
              mass,  spare,    below, above, inside};
#if defined(__x86_64__)
    if (path != ODDS_PORTABLE) {
        follow_avx2(w);
        return;
    }
#endif
    (void)path;
    follow(w);
}
