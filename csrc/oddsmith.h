/* The C core: every kernel that Python may call.
 *
 * Kernels keep no state, so any thread may call any of them. The caller owns the arrays passed in and out.
 * A kernel that allocates returns an odds_status, and frees all it took before it returns.
 *
 * cffi reads this file and those below, so they hold plain declarations and no macros. */
#ifndef ODDSMITH_H
#define ODDSMITH_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    ODDS_OK = 0,
    ODDS_NO_MEMORY,     /* an allocation failed */
    ODDS_OUT_OF_TIME,   /* the work would pass the allowance that the caller gave */
    ODDS_OUT_OF_MEMORY, /* the memory would pass the allowance that the caller gave */
} odds_status;

/* The vector instructions that a kernel may use. Every processor has ODDS_PORTABLE. */
typedef enum { ODDS_PORTABLE = 0, ODDS_AVX2, ODDS_AVX512, ODDS_NEON } odds_path;

/* Whether this processor can run the path. */
int odds_has_path(odds_path path);

/* Some outcomes of one number, and their weights. */
typedef struct {
    int64_t first;
    const int64_t *outcomes; /* none past 2^62 in size; with NULL, they run on from `first` */
    const double *weights;
    size_t size;
    double share; /* multiplies each weight */
} odds_weighted_outcomes;

#include "chain/chain.h"
#include "decisions/decisions.h"
#include "dice/dice.h"
#include "games/games.h"
#include "pools/pools.h"
#include "rows/rows.h"
#include "rules/rules.h"
#include "sampling/sampling.h"

#endif
