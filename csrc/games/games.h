/* The games kernels. Include oddsmith.h, not this file. */

/* Simulations.
 *
 * Each odds_play_* kernel goes on from where the last call stopped, for about `steps` steps or until no game
 * is left, and adds one to counts[end] for each game that it finishes. The result depends on the seed alone:
 * not on the machine, the vector path or how the work is cut into calls. */
typedef struct {
    uint64_t generator[4]; /* the state of xoshiro256++ */
    int64_t games_left;    /* the one in progress included */
    double length;         /* of all the games so far */
    int playing;           /* whether a game is in progress */
    int64_t position;      /* where that game stands */
} odds_simulation;

void odds_start_simulation(odds_simulation *simulation, uint64_t seed, int64_t games);

/* The generator's next draws: from 0 to bound - 1, or all 64 bits where bound is 0. */
void odds_draw(odds_simulation *simulation, uint64_t bound, size_t count, uint64_t *draws);

/* Running totals of the weights, starting afresh at each row. */
void odds_total_rows(size_t rows, const int64_t *offsets, const double *weights, double *totals);

/* A chain in compressed rows, with odds_total_rows for its probabilities. The row after the last state's is
 * the distribution of the start. end_of[state] is negative where the game goes on. */
void odds_play_chain(odds_simulation *simulation, int64_t steps, int64_t states, const int64_t *offsets,
                     const int64_t *targets, const double *totals, const int64_t *end_of, int64_t *counts);

/* A purse that changes by one of `gains` in each round, until it has risen by `to_win` (end 0) or fallen by
 * `to_lose` (end 1). */
void odds_play_ruin(odds_simulation *simulation, int64_t steps, int64_t to_win, int64_t to_lose,
                    int64_t outcomes, const int64_t *gains, const double *totals, int64_t *counts);

/* The ends are the first roller's: 0 for a win, 1 for a loss. */
void odds_play_death_roll(odds_simulation *simulation, int64_t steps, uint64_t start, uint64_t players,
                          uint64_t lose_on, odds_path path, int64_t *counts);

typedef enum { ODDS_REROLL_DUPLICATES = 0, ODDS_KEEP_LARGEST_SET } odds_reroll_rule;

/* End 0 is a win and 1 a loss. `faces` has room for `dice` entries, and holds the dice between calls. */
odds_status odds_play_reroll_game(odds_simulation *simulation, int64_t steps, odds_reroll_rule rule,
                                  int64_t dice, uint64_t sides, int64_t *faces, int64_t *counts);
