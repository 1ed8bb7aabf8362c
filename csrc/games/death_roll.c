/* Death rolls in closed form.
 *
 * For each j from lose_on + 1 to start, the number of times
 * that j is rolled is geometric with ratio 1 / j, and these numbers are independent. The length is their sum,
 * and one more for the roll that loses. */
#include <math.h>

#include "oddsmith.h"
#include "vector_paths.h"

enum {
    ROWS_IN_BLOCK =
        1024,         /* a table's running sums start afresh this often, so that rounding cannot build up */
    MOST_SEATS = 200, /* with more, the first roller's second turn is lost in the rounding */
};

static double inverse_power(double x, int power) {
    return power == 1 ? 1 / x : power == 2 ? 1 / (x * x) : pow(x, -power);
}

/* What Euler and Maclaurin add to the integral of x^-power at one end. It holds from x = 2 power + 14. */
static double end_correction(double x, int power) {
    static const double bernoulli_over_factorial[] = {
        1. / 12,           -1. / 720, 1. / 30240, -1. / 1209600, 1. / 47900160, -691. / 1307674368000.,
        1. / 74724249600.,
    };
    double sum = 0.5, derivative = power / x, shrink = 1 / (x * x);
    for (int k = 0; k < 7; k++) {
        sum += bernoulli_over_factorial[k] * derivative;
        derivative *= (power + 2 * k + 1) * (power + 2 * k + 2) * shrink;
    }
    return sum * inverse_power(x, power);
}

double odds_power_sum(int power, int64_t first, int64_t stop) {
    double sum = 0;
    for (; first < stop && (first < 2 * power + 14 || stop - first < 4); first++) {
        double term = inverse_power((double)first, power);
        sum += term;
        if (term <= 1e-19 * sum)
            return sum;
    }
    if (first >= stop)
        return sum;
    double low = (double)first, integral = log1p((double)(stop - first) / low);
    if (power > 1)
        integral = -expm1((1 - power) * integral) * inverse_power(low, power - 1) / (power - 1);
    return sum + (integral + (end_correction(low, power) - end_correction((double)stop, power)));
}

/* Newton's identities give the distribution from the power sums of the ratios, with no subtraction. */
int64_t odds_death_roll_lengths(int64_t start, int64_t lose_on, int64_t needed, double *chances) {
    double power_sums[ODDS_LONGEST_DEATH_ROLL];
    chances[0] = (double)lose_on / (double)start;
    int count = 1;
    for (; count < ODDS_LONGEST_DEATH_ROLL; count++) {
        power_sums[count] = odds_power_sum(count, lose_on + 1, start + 1);
        double sum = 0;
        for (int power = count; power > 0; power--)
            sum += power_sums[power] * chances[count - power];
        chances[count] = sum / count;
        if (chances[count] <= (count > needed ? 1e-19 * chances[needed] : 0))
            break;
    }
    return count;
}

IN_EACH_PATH void two_player_rows(int64_t first, int rows, int64_t lose_on, double *restrict win,
                                  double *restrict lose, double *restrict edge) {
    double losing = (double)lose_on, lowest = (double)first, safe = (double)(first - lose_on);
    for (int i = 0; i < rows; i++) {
        double n = lowest + i, pairs = n * (n + 1);
        edge[i] = -losing * (losing + 1) / pairs;
        win[i] = 0.5 * (safe + i) * (n + losing + 1) / pairs;
        lose[i] = 0.5 - 0.5 * edge[i];
    }
}

/* `seats` are in proportion to each seat's chance of losing. Makes them so for a start of 1 / ratio, which is
 * one more than before: each roll of that number passes the turn on, round and round the table. */
static void raise_start(double *seats, int players, double ratio) {
    double carried = 0, full_circle = ratio;
    for (int seat = 1; seat < players; seat++) {
        carried = (carried + seats[seat]) * ratio;
        full_circle = full_circle > 1e-20 ? full_circle * ratio : 0;
    }
    seats[0] = (seats[0] + carried) / (1 - full_circle);
    for (int seat = 1; seat < players; seat++)
        seats[seat] += seats[seat - 1] * ratio;
}

static void many_player_rows(int64_t first, int rows, int players, int64_t lose_on, double *win,
                             double *lose) {
    double chances[ODDS_LONGEST_DEATH_ROLL], seats[MOST_SEATS] = {0};
    for (int64_t i = odds_death_roll_lengths(first, lose_on, players, chances); i-- > 0;)
        seats[i % players] += chances[i];
    for (int i = 0; i < rows; i++) {
        if (i > 0)
            raise_start(seats, players, 1 / (double)(first + i));
        double others = 0;
        for (int seat = 1; seat < players; seat++)
            others += seats[seat];
        win[i] = others / (others + seats[0]);
        lose[i] = seats[0] / (others + seats[0]);
    }
}

IN_EACH_PATH void mean_lengths(int64_t first, int rows, int64_t lose_on, double *restrict mean_length) {
    double terms[ROWS_IN_BLOCK], lowest = (double)first;
    for (int i = 0; i < rows; i++)
        terms[i] = 1 / (lowest + i);
    double before = 1 + odds_power_sum(1, lose_on, first), since = 0;
    for (int i = 0; i < rows; i++) {
        mean_length[i] = before + since;
        since += terms[i];
    }
}

typedef struct {
    int64_t first, rows, players, lose_on, *start;
    double *win, *lose, *edge, *mean_length;
} table;

IN_EACH_PATH void fill(table t) {
    for (int64_t row = 0; row < t.rows; row += ROWS_IN_BLOCK) {
        int rows = (int)(t.rows - row < ROWS_IN_BLOCK ? t.rows - row : ROWS_IN_BLOCK);
        int64_t first = t.first + row;
        for (int i = 0; i < rows; i++)
            t.start[row + i] = first + i;
        mean_lengths(first, rows, t.lose_on, t.mean_length + row);
        if (t.players == 2)
            two_player_rows(first, rows, t.lose_on, t.win + row, t.lose + row, t.edge + row);
        else
            many_player_rows(first, rows, (int)(t.players < MOST_SEATS ? t.players : MOST_SEATS), t.lose_on,
                             t.win + row, t.lose + row);
    }
}

#if defined(__x86_64__)
FOR_AVX2 static void fill_avx2(table t) {
    fill(t);
}
#endif

void odds_death_roll_table(int64_t first, int64_t rows, int64_t players, int64_t lose_on, odds_path path,
                           int64_t *start, double *win, double *lose, double *edge, double *mean_length) {
    table t = {first, rows, players, lose_on, start, win, lose, edge, mean_length};
#if defined(__x86_64__)
    if (path != ODDS_PORTABLE) { /* memory sets the pace, so wider vectors gain nothing */
        fill_avx2(t);
        return;
    }
#endif
    (void)path;
    fill(t);
}
