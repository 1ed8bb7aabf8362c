/* Kernels on tables of integers. Include oddsmith.h, not this file.
 *
 * A table is passed as a pointer to each of its columns. */

/* A program is a list of instructions of four words: an operation, and the operands a, b and c. Unless it
 * says otherwise, an operand is the number of an earlier instruction, and stands for the value of that.
 * The inputs come first, and the outputs last.
 *
 * A value is a whole number of at most 2^52 in size, or else unknown: a fraction, a larger number, or a fault
 * such as a division by zero. What is computed from an unknown value is unknown. */
typedef enum {
    ODDS_CONSTANT, /* the word a itself */
    ODDS_INPUT,    /* column number a */
    ODDS_OUTPUT,   /* writes a to column number b */
    ODDS_FAULT,    /* unknown */
    ODDS_ADD,
    ODDS_SUBTRACT,
    ODDS_MULTIPLY,
    ODDS_DIVIDE,
    ODDS_FLOOR_DIVIDE,
    ODDS_MODULO,
    ODDS_POWER,
    ODDS_MIN,
    ODDS_MAX,
    ODDS_EQUAL,
    ODDS_UNEQUAL,
    ODDS_LESS,
    ODDS_AT_MOST,
    ODDS_GREATER,
    ODDS_AT_LEAST,
    ODDS_GCD,    /* the greatest common divisor of a and b */
    ODDS_SELECT, /* b if a is not 0, else c; the other may be unknown */
    ODDS_LOOKUP, /* the entry that holds a, or else c. The word b says how many entries follow, ascending. */
    ODDS_ENTRY,  /* keys from the word a to the word b give the word c */
} odds_operation;

/* Runs a program on each row. `results` holds one column after another, with INT64_MIN for unknown. */
odds_status odds_run_program(odds_path path, const int64_t *code, size_t words, const int64_t *const *columns,
                             size_t rows, int64_t *results);

/* Finds the distinct rows and numbers them in ascending order. Writes how many there are, each row's number
 * to `kinds`, and the first row of each kind to `examples`. If there are `weights`, each kind's go to `sums`.
 */
odds_status odds_distinct_rows(const int64_t *const *columns, size_t width, size_t rows,
                               const double *weights, size_t *count, int64_t *kinds, int64_t *examples,
                               double *sums);

typedef struct {
    odds_status status;
    size_t size;
    int64_t lowest, highest;
} odds_merged;

/* Merges parts, which may be in any order, but not all empty. Writes the distinct outcomes in ascending
 * order, and the total weight of each. There must be room for all the rows of the parts. */
odds_merged odds_merge_outcomes(const odds_weighted_outcomes *parts, size_t count, int64_t *outcomes,
                                double *weights);

/* As odds_merge_outcomes, for the greater of two independent numbers. Their outcomes must ascend, and their
 * shares are not read. */
odds_merged odds_maximum(const odds_weighted_outcomes *pair, int64_t *outcomes, double *weights);

typedef struct {
    const int64_t *const *columns; /* those on the left, then those on the right; no number may pass 2^52 */
    size_t left_width, right_width, left_rows, right_rows;
    const double *left_weights, *right_weights;
    /* Left row i is paired with the rows from starts[choices[i]] up to starts[choices[i] + 1]. */
    const int64_t *choices, *starts; /* without them, with all */
    double seconds;                  /* the allowance for merging */
    size_t room;                     /* the most results that may be written */

    size_t rows;     /* set to the number of results; to 0 if an output was unknown */
    int64_t largest; /* set to the greatest size of a number in them */
} odds_join_task;

/* Pairs the rows of two tables, runs a program on the columns of both, and merges equal results, in ascending
 * order. A pair's weight is the product of its rows'. The pairs are never held, so the memory is that of the
 * results. Column j of those starts at results[j * room]. */
odds_status odds_join(odds_path path, const int64_t *code, size_t words, odds_join_task *task,
                      int64_t *results, double *weights);
