/* GTH elimination of a dense block, arranged so that nearly all of its work is matrix products. Part of
 * kernels.h.
 *
 * Row i holds the moves from state i to the others, and in one more column, all that leaves the block.
 * Afterwards row i holds: before the diagonal, its move into each earlier state when that was eliminated;
 * on it, the inverse of its outflow; after it, the share of that outflow that each later state gets. */

typedef struct {
    number *entries;
    int64_t size, stride;
} dense_block;

static dense_block new_block(workspace *space, int64_t size) {
    /* An odd number of cache lines in a row keeps a column from crowding into a few cache sets. */
    int64_t stride = size < 64 ? size + 1 : ((size + 8) / 8 | 1) * 8;
    return (dense_block){take_zeros(space, size * stride), size, stride};
}

static number *row_of(const dense_block *block, int64_t row) {
    return block->entries + row * block->stride;
}

typedef struct {
    int64_t first, past;
} span;

/* Send what these rows move into the pivots on to these columns. */
static void pass_on(odds_path path, const dense_block *block, span rows, span pivots, span columns) {
    product_shape shape = {rows.past - rows.first, pivots.past - pivots.first, columns.past - columns.first,
                           block->stride};
    number *top = row_of(block, rows.first);
    add_product(path, shape, top + columns.first, top + pivots.first,
                row_of(block, pivots.first) + columns.first);
}

/* Complete the rows' moves into the pivots with those that pass through earlier pivots. */
static void pass_among(odds_path path, const dense_block *block, span rows, span pivots) {
    if (pivots.past - pivots.first > 8) {
        int64_t middle = (pivots.first + pivots.past) / 2;
        span early = {pivots.first, middle}, late = {middle, pivots.past};
        pass_among(path, block, rows, early);
        pass_on(path, block, rows, early, late);
        pass_among(path, block, rows, late);
        return;
    }
    for (int64_t i = rows.first; i < rows.past; i++) {
        number *row = row_of(block, i);
        for (int64_t j = pivots.first + 1; j < pivots.past; j++) {
            number sum = row[j];
            for (int64_t k = pivots.first; k < j; k++)
                ADD_TO(sum, times(row[k], row_of(block, k)[j]));
            row[j] = sum;
        }
    }
}

/* The pivot is the sum of what flows out, never 1 minus what stays: the rule of Grassmann, Taksar and
 * Heyman. Nothing flows out of the last state of a closed component. */
static void share_outflow(const dense_block *block, int64_t pivot, int closed) {
    number *row = row_of(block, pivot);
    if (closed && pivot == block->size - 1) {
        row[pivot] = ONE;
        return;
    }
    number per_outflow = row[pivot] = inverse(sum_of(row + pivot + 1, block->size - pivot));
    for (int64_t j = pivot + 1; j <= block->size; j++)
        row[j] = times(row[j], per_outflow);
}

static void eliminate_rows(odds_path path, const dense_block *block, span rows, int closed) {
    if (rows.past - rows.first == 1) {
        share_outflow(block, rows.first, closed);
        return;
    }
    int64_t middle = (rows.first + rows.past) / 2;
    span early = {rows.first, middle}, late = {middle, rows.past};
    eliminate_rows(path, block, early, closed);
    pass_among(path, block, late, early);
    pass_on(path, block, late, early, (span){middle, block->size + 1});
    eliminate_rows(path, block, late, closed);
}

static number dot(const number *a, const number *b, span range) {
    number sum = ZERO;
    for (int64_t i = range.first; i < range.past; i++)
        ADD_TO(sum, times(a[i], b[i]));
    return sum;
}

static void add_multiple(number *restrict sums, number weight, const number *restrict row, span range) {
    for (int64_t i = range.first; i < range.past; i++)
        ADD_TO(sums[i], times(weight, row[i]));
}

/* Turn the reward for a step from each state into the total reward from it. */
static void block_totals(const dense_block *block, number *values) {
    for (int64_t i = 0; i < block->size; i++) {
        const number *row = row_of(block, i);
        values[i] = times(plus(values[i], dot(row, values, (span){0, i})), row[i]);
    }
    for (int64_t i = block->size - 2; i >= 0; i--)
        ADD_TO(values[i], dot(row_of(block, i), values, (span){i + 1, block->size}));
}

/* Turn what enters each state into the visits to it. */
static void block_visits(const dense_block *block, number *values) {
    for (int64_t i = 0; i < block->size; i++)
        add_multiple(values, values[i], row_of(block, i), (span){i + 1, block->size});
    for (int64_t i = block->size - 1; i >= 0; i--) {
        values[i] = times(values[i], row_of(block, i)[i]);
        add_multiple(values, values[i], row_of(block, i), (span){0, i});
    }
}
