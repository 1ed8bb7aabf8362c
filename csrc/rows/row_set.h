/* A set of integer rows of one width, by hashing. Rows are numbered in the order in which they first come. */
#ifndef ODDSMITH_ROW_SET_H
#define ODDSMITH_ROW_SET_H

#include "dice/wide.h"
#include "oddsmith.h"

typedef struct row_set {
    size_t width, size, room, most_bytes;
    int64_t *rows;        /* row i starts at rows[i * width] */
    uint32_t *slots;      /* 2 * room of them, each 0 or a row's number plus 1 */
    careful_sum *weights; /* only for add_weighted_row */
    int shift;            /* takes a hash to its slot */
} row_set;

static inline row_set empty_row_set(size_t width, size_t most_bytes) {
    return (row_set){.width = width, .most_bytes = most_bytes};
}

odds_status grow_row_set(row_set *set, int is_weighted);
size_t row_set_bytes(const row_set *set);
void clear_row_set(row_set *set); /* keeps the memory */
void free_row_set(row_set *set);

/* Writes the rows' numbers in ascending order of the first column, then the second, and so on. */
odds_status ascending_rows(const row_set *set, int64_t *order);

/* The slot that holds a row, or the empty one where it belongs. The set must have room. `width` is the set's
 * own, and is passed so that a caller who knows it gets loops of a fixed length. */
static inline uint32_t *find_slot(const row_set *set, const int64_t *row, size_t width) {
    uint64_t hash = 0;
    for (size_t at = 0; at < width; at++)
        hash = ((hash << 23 | hash >> 41) + (uint64_t)row[at]) * 0x9E3779B97F4A7C15u;
    /* Without this, multiples of some numbers would crowd into a few slots. */
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93u;
    for (size_t slot = (size_t)(hash >> set->shift);; slot = (slot + 1) & (2 * set->room - 1)) {
        if (!set->slots[slot])
            return set->slots + slot;
        const int64_t *held = set->rows + (set->slots[slot] - 1) * width;
        size_t same = 0;
        while (same < width && held[same] == row[same])
            same++;
        if (same == width)
            return set->slots + slot;
    }
}

static inline uint32_t *slot_of_row(const row_set *set, const int64_t *row) {
    return find_slot(set, row, set->width);
}

static inline size_t place_row(row_set *set, const int64_t *row, size_t width) {
    uint32_t *slot = find_slot(set, row, width);
    if (!*slot) {
        int64_t *held = set->rows + set->size * width;
        for (size_t at = 0; at < width; at++)
            held[at] = row[at];
        *slot = (uint32_t)++set->size;
    }
    return *slot - 1;
}

/* Finds a row's number, and adds the row if it is new. `row` may not point into the set, which can move. */
static inline odds_status add_row(row_set *set, const int64_t *row, size_t *index) {
    const odds_status status = set->size == set->room ? grow_row_set(set, 0) : ODDS_OK;
    if (status == ODDS_OK)
        *index = place_row(set, row, set->width);
    return status;
}

/* Forgets the rows from this number on. The latest goes first, so no other row's probe passes its slot. */
static inline void truncate_row_set(row_set *set, size_t size) {
    for (; set->size > size; set->size--)
        *slot_of_row(set, set->rows + (set->size - 1) * set->width) = 0;
}

/* Adds to a row's weight. A set takes either this or add_row, not both. */
static inline odds_status add_weighted_row(row_set *set, const int64_t *row, double weight) {
    const size_t size = set->size;
    const odds_status status = size == set->room ? grow_row_set(set, 1) : ODDS_OK;
    if (status != ODDS_OK)
        return status;
    const size_t index = place_row(set, row, set->width);
    if (index == size)
        set->weights[index] = (careful_sum){weight, 0};
    else
        add_carefully(set->weights + index, weight);
    return ODDS_OK;
}

static inline double weight_of_row(const row_set *set, size_t index) {
    return set->weights[index].high + set->weights[index].low;
}

#endif
