/* Binomial probabilities for the pools' kernels. */
#ifndef ODDSMITH_BINOMIAL_H
#define ODDSMITH_BINOMIAL_H

#include "dice/wide.h"

/* Two probabilities that sum to exactly 1. Were they off by a rounding, n trials would multiply it by n. */
typedef struct {
    wide hit, miss;
} trial;

/* The trial with these odds, which may not both be 0. */
static inline trial trial_with_odds(double hit, double miss) {
    const double lesser = (hit < miss ? hit : miss) / (hit + miss);
    const wide small = wide_from(lesser), large = wide_from_parts(1, -lesser, 0);
    return hit < miss ? (trial){small, large} : (trial){large, small};
}

enum { FEW_TRIALS = 32 };

/* Writes the probabilities of 0 to width - 1 hits, and returns that of more. Needs width >= 1. */
static inline double binomial_head(trial each, int64_t trials, int64_t width, double *head) {
    if (each.miss.high == 0) {
        for (int64_t hits = 0; hits < width; hits++)
            head[hits] = hits == trials;
        return trials >= width;
    }
    const wide odds = wide_over(each.hit, each.miss);
    wide probability = wide_power(each.miss, trials);
    /* A term is rounded a few times for each hit. With few trials that cannot add up, so doubles will do,
     * as long as the odds and the first term are well within their range. */
    const int is_short = trials <= FEW_TRIALS && !odds.exponent && !probability.exponent;
    careful_sum within = {0}, beyond = {0};
    for (int64_t hits = 0; hits < width; hits++) {
        head[hits] = wide_value(probability);
        add_carefully(&within, head[hits]);
        const double left = hits < trials ? (double)(trials - hits) : 0, next = (double)(hits + 1);
        if (is_short)
            probability.high *= odds.high * left / next;
        else
            probability =
                wide_times(probability, wide_times(odds, wide_over(wide_from(left), wide_from(next))));
    }
    /* Up to the mean, the tail is at least a half and the complement is safe. Past it, terms only fall. */
    if ((double)width <= (double)trials * wide_value(each.hit))
        return (1 - within.high) - within.low;
    double term = wide_value(probability);
    for (int64_t hits = width; term > beyond.high * 0x1p-64; hits++) {
        add_carefully(&beyond, term);
        term *= wide_value(odds) * (double)(trials - hits) / (double)(hits + 1);
    }
    return beyond.high + beyond.low;
}

#endif
