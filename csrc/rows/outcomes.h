/* Reads an odds_weighted_outcomes, whose outcomes may be written out or may run on from the first. */
#ifndef ODDSMITH_OUTCOMES_H
#define ODDSMITH_OUTCOMES_H

#include "oddsmith.h"

static inline int64_t outcome_at(const odds_weighted_outcomes *part, size_t at) {
    return part->outcomes ? part->outcomes[at] : part->first + (int64_t)at;
}

#endif
