/* The chain kernels. Include oddsmith.h, not this file.
 *
 * Each numeric kernel comes in two arithmetics: `plain` doubles, and `wide` numbers, which have 32 digits
 * and no bound on the exponent, and take several times as long. */

/* (high + low) * 2^exponent, where the exponent is a multiple of 256. */
typedef struct {
    double high, low, exponent;
} odds_precise;

/* State i moves to targets[k] with probabilities[k], for offsets[i] <= k < offsets[i + 1]. Every move is
 * possible, and each row sums to 1, except that a state that ends the game may have no moves. */
typedef struct {
    int64_t size; /* below 2^30 */
    const int64_t *offsets, *targets;
    const double *probabilities;
    const odds_precise *precise; /* the same probabilities for wide arithmetic, or NULL */
    int64_t end_count;
    const int64_t *end_of; /* for each state, the end that it is, or -1 */
    int64_t start_count;
    const int64_t *start_states;
    const odds_precise *start_probabilities;
} odds_chain;

/* What a kernel may use. */
typedef struct {
    double seconds;       /* by its own estimates, so that the outcome is repeatable */
    double clock_seconds; /* of real CPU time, in case those are low */
    double bytes;
    odds_path path;
} odds_allowance;

enum {
    ODDS_CLOSED = 1,   /* no move leaves the component */
    ODDS_MAY_LOOP = 2, /* a closed component that is no end can be reached from it */
    ODDS_CYCLIC = 4,   /* some move stays within it */
};

/* Strongly connected components, each after all that it can reach. Each array has room for size + 1. */
typedef struct {
    int64_t count;
    int64_t *states; /* component c is states[bounds[c]] up to states[bounds[c + 1]] */
    int64_t *bounds;
    int64_t *traits;       /* of each component */
    int64_t *component_of; /* of each state; -1 if it was left out */
} odds_components;

/* Find the components of the states that the start can reach, or of every state. */
odds_status odds_chain_components(const odds_chain *chain, int every_state, odds_components *found);

/* The fewest and the most steps in which a game can end: -1 if it cannot, INT64_MAX if there is no most. */
odds_status odds_chain_length_range(const odds_chain *chain, const odds_components *components,
                                    int64_t *fewest, int64_t *most);

/* Lengths count the steps until a closed component is entered. Arrays come zeroed. */
typedef struct {
    int iterate;  /* given: whether to sweep large open components rather than eliminate them */
    double *work; /* for each component, the multiplications that its elimination took */
    double *ends;
    double never_ends, mean, variance, stddev;
    int reliable; /* 0 if the range of a double was too narrow */
    /* Each of these is filled in unless it is NULL. */
    double *limit;     /* for each state, its long-run share of time */
    double *mean_from; /* for each state */
    double *ends_from; /* for each end, for each state */
} odds_chain_solution;

/* Solve the chain. This also rearranges each component's states into their order of elimination. */
odds_status odds_chain_solve_plain(const odds_chain *chain, odds_components *components,
                                   odds_allowance allowance, odds_chain_solution *solution);
odds_status odds_chain_solve_wide(const odds_chain *chain, odds_components *components,
                                  odds_allowance allowance, odds_chain_solution *solution);

typedef struct {
    int64_t steps;
    double *ended;   /* for each end, steps + 1 entries */
    double *playing; /* steps + 1 entries */
    double *after;   /* for each state, its probability after the last step */
} odds_chain_course;

/* Follow the distribution over states step by step. */
odds_status odds_chain_follow_plain(const odds_chain *chain, odds_allowance allowance,
                                    odds_chain_course *course);
odds_status odds_chain_follow_wide(const odds_chain *chain, odds_allowance allowance,
                                   odds_chain_course *course);

/* Asks for the fewest steps within which each share of all games has ended. The shares ascend. */
typedef struct {
    int64_t count;
    const odds_precise *shares;
    const odds_precise *complements; /* 1 - share */
    double *steps;
    int64_t found; /* how many are answered: a search takes up where the last one stopped */
} odds_chain_quantiles;

/* Search step by step. What was found before the allowance ran out stands. */
odds_status odds_chain_quantiles_by_steps_plain(const odds_chain *chain, odds_allowance allowance,
                                                odds_chain_quantiles *quantiles);
odds_status odds_chain_quantiles_by_steps_wide(const odds_chain *chain, odds_allowance allowance,
                                               odds_chain_quantiles *quantiles);

/* Search by squaring the matrix, for shares that take a step at least. Past 2^1023 steps is infinity. */
odds_status odds_chain_quantiles_by_squares_plain(const odds_chain *chain, const odds_components *components,
                                                  odds_allowance allowance, odds_chain_quantiles *quantiles);
odds_status odds_chain_quantiles_by_squares_wide(const odds_chain *chain, const odds_components *components,
                                                 odds_allowance allowance, odds_chain_quantiles *quantiles);
