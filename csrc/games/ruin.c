/* Gambler's ruin in closed form, arranged so that nothing overflows and nothing cancels.
 *
 * With a the distance to the favoured end and b to the other, the favoured end is reached with probability
 * rise(b) / rise(a + b), and the other with exp(-rate b) rise(a) / rise(a + b). */
#include <math.h>

#include "oddsmith.h"
#include "vector_paths.h"

enum { ROWS_IN_BLOCK = 256 };

/* Below this rate times the goal, the mean length comes from a series: the plain formula would cancel. */
static const double NEARLY_FAIR = 1. / 16;

/* (1 - exp(-rate distance)) / rate, which is the distance itself in a fair game. */
static double rise(double rate, double distance) {
    return rate * distance < 1e-20 ? distance : -expm1(-rate * distance) / rate;
}

IN_EACH_PATH double at_most_one(double chance) {
    return chance < 1 ? chance : 1;
}

odds_ruin_chances odds_ruin(double rate, double to_favoured, double to_other) {
    double whole = rise(rate, to_favoured + to_other), share = at_most_one(rise(rate, to_favoured) / whole);
    double favoured = at_most_one(rise(rate, to_other) / whole), other = exp(-rate * to_other) * share;
    return (odds_ruin_chances){
        .favoured = favoured,
        .other = other,
        .log_favoured = favoured > 0.5 ? log1p(-other) : log(favoured),
        .log_other = other > 0.5 ? log1p(-favoured) : log(share) - rate * to_other,
    };
}

/* (exp(x) - 1 - x) / x^2, for |x| < NEARLY_FAIR. */
IN_EACH_PATH double beyond_linear(double x) {
    double high = 1. / 720 + x * (1. / 5040 + x * (1. / 40320 + x * (1. / 362880)));
    return 1. / 2 + x * (1. / 6 + x * (1. / 24 + x * (1. / 120 + x * high)));
}

/* A row's distance from an end is its block's plus its own offset, and decay and rise follow from those of
 * the two parts. So a table needs exponentials only for each block and each offset. */
typedef struct {
    double distance[ROWS_IN_BLOCK], decay[ROWS_IN_BLOCK], rise[ROWS_IN_BLOCK];
} offsets;

typedef struct {
    int64_t goal, *start;
    int win_is_favoured;
    double rate, pace, *favoured, *other, *mean_length;
} table;

IN_EACH_PATH void fill_block(table t, int rows, int nearly_fair, double block_a, const offsets *of_a,
                             double block_b, const offsets *of_b, double *restrict favoured,
                             double *restrict other, double *restrict mean_length) {
    double decay_a = exp(-t.rate * block_a), rise_a = rise(t.rate, block_a);
    double decay_b = exp(-t.rate * block_b), rise_b = rise(t.rate, block_b);
    double whole = rise(t.rate, (double)t.goal), rounds_per_unit = nearly_fair ? 0 : t.pace / t.rate;
    for (int i = 0; i < rows; i++) {
        double a = block_a + of_a->distance[i], b = block_b + of_b->distance[i],
               decay = decay_b * of_b->decay[i];
        double there = (rise_b + decay_b * of_b->rise[i]) / whole;
        double back = decay * ((rise_a + decay_a * of_a->rise[i]) / whole);
        favoured[i] = at_most_one(there);
        other[i] = at_most_one(back);
        if (nearly_fair)
            mean_length[i] = (b * beyond_linear(t.rate * b) + a * beyond_linear(-t.rate * a)) / whole *
                             decay * (a * b) * t.pace;
        else
            mean_length[i] = (a * there - b * back) * rounds_per_unit;
    }
}

IN_EACH_PATH void fill(table t) {
    int rows = (int)(t.goal < ROWS_IN_BLOCK ? t.goal + 1 : ROWS_IN_BLOCK);
    offsets up, down;
    for (int i = 0, j = rows - 1; i < rows; i++, j--) {
        up.distance[i] = down.distance[j] = i;
        up.decay[i] = down.decay[j] = exp(-t.rate * i);
        up.rise[i] = down.rise[j] = rise(t.rate, i);
    }
    const offsets *of_a = t.win_is_favoured ? &down : &up, *of_b = t.win_is_favoured ? &up : &down;
    for (int64_t next = 0, last = t.goal + 1 - rows; next <= t.goal; next += rows) {
        int64_t row = next < last ? next : last; /* the last block overlaps the one before */
        double a = (double)(t.win_is_favoured ? last - row : row), b = (double)last - a;
        for (int i = 0; i < rows; i++)
            t.start[row + i] = row + i;
        /* Two calls, so that each is compiled without the branch. */
        if (t.rate * (double)t.goal < NEARLY_FAIR)
            fill_block(t, rows, 1, a, of_a, b, of_b, t.favoured + row, t.other + row, t.mean_length + row);
        else
            fill_block(t, rows, 0, a, of_a, b, of_b, t.favoured + row, t.other + row, t.mean_length + row);
    }
}

#if defined(__x86_64__)
FOR_AVX2 static void fill_avx2(table t) {
    fill(t);
}
#endif

static void fill_on_path(table t, odds_path path) {
#if defined(__x86_64__)
    if (path != ODDS_PORTABLE) { /* memory sets the pace, so wider vectors gain nothing */
        fill_avx2(t);
        return;
    }
#endif
    (void)path;
    fill(t);
}

void odds_ruin_table(int64_t goal, double rate, int win_is_favoured, double pace, odds_path path,
                     int64_t *start, double *win, double *ruin, double *mean_length) {
    double *favoured = win_is_favoured ? win : ruin, *other = win_is_favoured ? ruin : win;
    fill_on_path((table){goal, start, win_is_favoured, rate, pace, favoured, other, mean_length}, path);
    win[goal] = ruin[0] = 1;
    win[0] = ruin[goal] = mean_length[0] = mean_length[goal] = 0;
}
