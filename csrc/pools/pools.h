/* The kernels for pools of dice and hands of cards. Include oddsmith.h, not this file. */

/* A die for the keep kernels, with its lowest face first. */
typedef struct {
    size_t faces;
    const double *probabilities;
    const int64_t *scores; /* what a kept face adds to the total; with NULL, its place on the die */
    int64_t top_score;     /* no score is above this, or below 0 */
    int from_top;          /* the highest faces rank first */
    int is_deck; /* for odds_keep_window only: the dice are cards, and `probabilities` are their copies */
} odds_ranked_die;

/* Roll `dice` dice, pass over the first `skip` by rank, and total the next `keep` (at least 1).
 * Writes keep * top_score + 1 probabilities. Time: faces * top_score * (skip + keep)^2 * keep.
 *
 * If there are `multipliers`, each kept die counts so many times, and the sum of their sizes stands for the
 * last `keep` in both of those. A die whose multiplier is negative adds top_score less its score each time,
 * so that no total is below 0. */
odds_status odds_keep_window(odds_path path, const odds_ranked_die *die, int64_t dice, int64_t skip,
                             int64_t keep, const int64_t *multipliers, double *pmf);

/* The same with nothing skipped, and no multipliers. Time: faces * top_score^2 * keep^2, the lesser when many
 * are kept. */
odds_status odds_keep_first(odds_path path, const odds_ranked_die *die, int64_t dice, int64_t keep,
                            double *pmf);

/* What the walk can find out about the kept dice, from a column that gives each face a value. With no dice,
 * each of these is 0. */
typedef enum {
    ODDS_GIVEN,   /* the number `low`, whatever the dice show */
    ODDS_COUNT,   /* how many have values from `low` to `high` */
    ODDS_SUM,     /* of the values. For these three, `low` is the column of the faces' tables, or -1. */
    ODDS_HIGHEST, /* of the values */
    ODDS_LOWEST,
    ODDS_MATCHES,       /* the most that have one value; from here on, a feature takes the values in order */
    ODDS_DISTINCT,      /* the number of values */
    ODDS_STRAIGHT,      /* the longest run of consecutive values */
    ODDS_NTH,           /* the `low`th highest value, or 0 if there are too few */
    ODDS_VARYING_NTH,   /* the same, for the rank that is the program's output number `low` */
    ODDS_VARYING_COUNT, /* as ODDS_COUNT, between the program's outputs number `low` and `high` */
} odds_feature;

/* The sizes of a question about pools. A pool has dice of one or more kinds, or is a hand of cards. A view is
 * one choice of which of a pool's dice to keep. */
typedef struct {
    size_t kinds, faces; /* the faces of all kinds together */
    size_t amounts;      /* the entries of all tables together */
    size_t views, features, rows;
    size_t words;                   /* of the program. With none, the results are the features themselves. */
    size_t results;                 /* the program's first so many outputs */
    int has_labels;                 /* each row has a label, which is handed back before the results */
    int64_t order;                  /* the column that the walk should follow, or -1 if any order will do */
    int is_ranked;                  /* that column ranks the dice, and some views do not keep them all */
    double seconds_per_traced_move; /* above 0 to ask for the trace, which is charged at this rate */
} odds_walk_sizes;

/* The trace lets another arithmetic follow the same walk. It holds:
 * - the number of steps, and the step that places each face.
 * - the row that each starting row became.
 * - for each step, the number of rows; and for each of those, its unplaced dice (-1 if the step reads a
 *   table); the cards left on the step's faces and on later ones; the least and the most that show the faces,
 *   the most standing for any more too. Then, row by row, the row that each number leads to, as ~row if that
 *   is finished.
 * - the finished rows, in the order of the results. */
typedef struct {
    size_t rows; /* 0 if some result is unknown, as rows.h describes that */
    size_t trace_words;
    int64_t *block;  /* each result's column, with rows ascending; the weights; the trace */
    int64_t largest; /* the greatest size of any result */
    double seconds;  /* the estimate of the work done */
} odds_walked;

/* The joint distribution of a program's results, face by face. The program is as in rows.h, and its inputs
 * are features of pools. There may be 64 pools, or any number of hands if they are all from one deck.
 *
 * kinds:    for each, its number of faces; whether it is a deck; its pool; and how many pools, from that one
 *           on, are dealt from it
 * shares:   each face's weight on its die, on any scale, or its copies in its deck; then each amount's
 *           probability
 * columns:  one after another, a value for each face and then for each amount, at most 2^62 in size
 * tables:   a kept die may give a random amount as well as its value. If its face has t > 0 in the column of
 *           tables, what k such dice give together is one of the amounts at the places from tables[t + k - 2]
 *           up to tables[t + k - 1] of a column.
 * views:    the pool of each
 * features: for each, an odds_feature, its view, its column, `low` and `high`
 * rows:     for each, the dice that each view passes over from the top, keeps, and has in all; the dice of
 *           each kind, for each pool that it serves; and any label
 * weights:  of those rows */
odds_status odds_walk(odds_walk_sizes sizes, const int64_t *kinds, const double *shares,
                      const int64_t *columns, const int64_t *tables, const int64_t *views,
                      const int64_t *features, const int64_t *code, const int64_t *rows,
                      const double *weights, odds_allowance allowance, odds_walked *walked);
void odds_free_walked(odds_walked *walked);
