/* The dice kernels. Include oddsmith.h, not this file.
 *
 * A distribution is an array of probabilities on consecutive integers. Apart from odds_fair_sum, these
 * kernels add and multiply non-negative terms only, which is what keeps a far tail's relative accuracy. */

/* The sum of `dice` fair dice: dice * (sides - 1) + 1 probabilities, in time linear in their number.
 * `log10_pmf` may be NULL; it holds far below the range of a double. Needs dice >= 1 and sides >= 2. */
void odds_fair_sum(odds_path path, int64_t dice, int64_t sides, double *pmf, double *log10_pmf);

/* The sum of two independent variables: a_size + b_size - 1 entries. Neither input may sum to more than
 * about 1. Passing the same array twice halves the work. */
odds_status odds_convolve(odds_path path, const double *a, size_t a_size, const double *b, size_t b_size,
                          double *sum);

/* The sum of `times` (at least 1) copies of a die that sums to 1. Returns one past the last entry that has
 * not underflowed, or 0 if memory ran out. If that is within `room`, it writes to `pmf`, which must be zeros.
 */
size_t odds_power(odds_path path, const double *die, size_t size, int64_t times, double *pmf, size_t room);

/* The sum of a random number of dice. Writes the totals that can occur, and returns how many they are, or 0
 * if memory ran out. There must be room for 0 and every whole number that lies between it and a total. `pair`
 * is the number of dice, and then one die. Their outcomes must ascend, and their shares are not read. */
size_t odds_compound(const odds_weighted_outcomes *pair, int64_t *outcomes, double *weights);

/* The convolution with one fair die, in linear time: size + sides - 1 entries. */
void odds_add_fair_die(const double *pmf, size_t size, size_t sides, double *sum);

/* Entry k becomes the sum of pmf[0..k], or with `from_top` of pmf[k..]. No entry exceeds 1. */
void odds_running_sum(const double *pmf, size_t size, int from_top, double *sums);

typedef struct {
    size_t median, mode; /* indices */
} odds_centre;

/* The first entry whose running sum reaches 1/2, and the first largest, each within a relative `tie`. */
odds_centre odds_find_centre(const double *pmf, size_t size, double tie);

typedef struct {
    double mean, variance, stddev; /* infinite or NaN where they are beyond the range of a double */
    size_t centre;                 /* the index of a median */
    double distance;               /* the mean distance from the centre */
    size_t faint_count;            /* how many entries are under `faint`, and may have lost their digits */
    double faint_distance;         /* from the centre to the furthest of those */
    int is_sound;                  /* the moments are finite, and no faint entry can have changed them */
} odds_moments;

/* Of the outcomes `origin + unit * place`. The places ascend, and are `places` or else `wholes`; with both
 * NULL, they are 0, 1, 2 and so on. */
odds_moments odds_find_moments(const double *pmf, const double *places, const int64_t *wholes, size_t size,
                               double origin, double unit, double faint);
