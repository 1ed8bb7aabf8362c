/* The faces of an odds_ranked_die, by their rank. The face that is kept first has the rank 0. */
#ifndef ODDSMITH_RANKED_DIE_H
#define ODDSMITH_RANKED_DIE_H

#include "dice/wide.h"
#include "oddsmith.h"

static inline size_t face_at_rank(const odds_ranked_die *die, size_t rank) {
    return die->from_top ? die->faces - 1 - rank : rank;
}

static inline double probability_at_rank(const odds_ranked_die *die, size_t rank) {
    return die->probabilities[face_at_rank(die, rank)];
}

static inline int64_t score_at_rank(const odds_ranked_die *die, size_t rank) {
    const size_t face = face_at_rank(die, rank);
    return die->scores ? die->scores[face] : (int64_t)face;
}

/* For each rank, writes the probability of that rank or a later one. */
static inline void sum_from_each_rank(const odds_ranked_die *die, double *sums) {
    careful_sum later = {0};
    for (size_t rank = die->faces; rank-- > 0;)
        sums[rank] = add_carefully(&later, probability_at_rank(die, rank));
}

#endif
