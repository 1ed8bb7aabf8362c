/* Dice and cards, as numbers from the generator; and a count of the results. */
#include <stdlib.h>
#include <string.h>

#include "games/random.h"
#include "oddsmith.h"

void odds_seed_generator(uint64_t *generator, uint64_t seed) {
    spread_seed(seed, 4, generator);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "seeded dice take the low bits of a word first");

enum { DICE_AT_ONCE = 128, TERMS_IN_16_BITS = 65536 / ODDS_FEW_SIDES };

/* Adds a number below a small bound to each of up to DICE_AT_ONCE sums. It is the method of draw_below in 16
 * bits, which the compiler can put in vectors. The rare draw that it rejects is made again in 64 bits. */
IN_EACH_PATH void add_small_numbers(uint64_t *state, uint16_t bound, uint16_t least_accepted, size_t count,
                                    uint16_t *sums) {
    union {
        uint64_t words[DICE_AT_ONCE / 4];
        uint16_t parts[DICE_AT_ONCE];
    } bits;
    uint16_t least = UINT16_MAX;
    for (size_t i = 0; 4 * i < count; i++)
        bits.words[i] = next_bits(state);
    for (size_t i = 0; i < count; i++) {
        const uint16_t rest = (uint16_t)(bits.parts[i] * bound);
        sums[i] += (uint16_t)((uint32_t)bits.parts[i] * bound >> 16);
        least = rest < least ? rest : least;
    }
    for (size_t i = 0; least < least_accepted && i < count; i++)
        if ((uint16_t)(bits.parts[i] * bound) < least_accepted)
            sums[i] += (uint16_t)(draw_below(state, bound) - ((uint32_t)bits.parts[i] * bound >> 16));
}

/* Each of up to DICE_AT_ONCE sums is `first` plus so many numbers below a small bound. */
IN_EACH_PATH void draw_small_sums(uint64_t *state, int64_t first, int64_t terms, uint16_t bound,
                                  uint16_t least_accepted, size_t count, int64_t *sums) {
    int64_t done = 0;
    do {
        uint16_t partial[DICE_AT_ONCE] = {0};
        for (int64_t term = done; term < terms && term < done + TERMS_IN_16_BITS; term++)
            add_small_numbers(state, bound, least_accepted, count, partial);
        for (size_t i = 0; i < count; i++)
            sums[i] = (done ? sums[i] : first) + partial[i];
    } while ((done += TERMS_IN_16_BITS) < terms);
}

/* Each sum is `first` plus so many numbers below the bound. */
IN_EACH_PATH void draw_sums_in_path(uint64_t *generator, int64_t first, int64_t terms, int64_t bound,
                                    size_t count, int64_t *sums) {
    uint64_t state[4] = {generator[0], generator[1], generator[2], generator[3]}; /* to stay in registers */
    const uint16_t least_accepted = (uint16_t)(65536 % bound);
    for (size_t part; count > 0; sums += part, count -= part) {
        part = count < DICE_AT_ONCE ? count : DICE_AT_ONCE;
        if (bound > ODDS_FEW_SIDES) {
            for (size_t i = 0; i < part; i++)
                sums[i] = first;
            for (int64_t done = 0; done < terms; done++)
                for (size_t i = 0; i < part; i++)
                    sums[i] += (int64_t)draw_below(state, (uint64_t)bound);
        } else if (part == DICE_AT_ONCE) { /* a constant length lets the compiler unroll the loops */
            draw_small_sums(state, first, terms, (uint16_t)bound, least_accepted, DICE_AT_ONCE, sums);
        } else {
            draw_small_sums(state, first, terms, (uint16_t)bound, least_accepted, part, sums);
        }
    }
    memcpy(generator, state, sizeof state);
}

#if defined(__x86_64__)
FOR_AVX2 static void draw_sums_avx2(uint64_t *generator, int64_t first, int64_t terms, int64_t bound,
                                    size_t count, int64_t *sums) {
    draw_sums_in_path(generator, first, terms, bound, count, sums);
}
#endif

static void draw_sums(uint64_t *generator, int64_t first, int64_t terms, int64_t bound, size_t count,
                      odds_path path, int64_t *sums) {
#if defined(__x86_64__)
    if (path != ODDS_PORTABLE) {
        draw_sums_avx2(generator, first, terms, bound, count, sums);
        return;
    }
#endif
    (void)path;
    draw_sums_in_path(generator, first, terms, bound, count, sums);
}

void odds_draw_numbers(uint64_t *generator, int64_t first, int64_t bound, const int64_t *bounds, size_t count,
                       odds_path path, int64_t *draws) {
    if (!bounds && count > 0) /* with nothing to draw, the bound may be 0 */
        draw_sums(generator, first, 1, bound, count, path, draws);
    for (size_t i = 0; bounds && i < count; i++)
        draws[i] = first + (int64_t)draw_below(generator, (uint64_t)bounds[i]);
}

void odds_total_fair_dice(uint64_t *generator, int64_t count, int64_t sides, size_t trials, odds_path path,
                          int64_t *totals) {
    draw_sums(generator, count, count, sides, trials, path, totals);
}

enum { TALLIES = 4, SMALL_BOUND = 127 };

/* Counting a value must wait for the last count of that value. Where there are few values, and so many
 * repeats, several tallies take turns. */
void odds_count_values(const int64_t *values, size_t count, int64_t bound, int64_t *counts) {
    size_t done = 0;
    if (bound <= SMALL_BOUND) {
        int64_t tallies[2 * SMALL_BOUND + 1][TALLIES] = {{0}};
        for (; done + TALLIES <= count; done += TALLIES)
            for (size_t turn = 0; turn < TALLIES; turn++)
                tallies[values[done + turn] + bound][turn]++;
        for (int64_t at = 0; at <= 2 * bound; at++)
            for (size_t turn = 0; turn < TALLIES; turn++)
                counts[at] += tallies[at][turn];
    }
    for (; done < count; done++)
        counts[values[done] + bound]++;
}

/* A deck may hold 10^15 cards, so a shuffle remembers only the places whose card it has changed. */
typedef struct {
    int64_t place, card; /* a place of -1 marks a free slot */
} moved_card;

static moved_card *slot_of(moved_card *table, size_t size, int64_t place) {
    size_t slot = (size_t)((uint64_t)place * 0x9e3779b97f4a7c15u >> 32) & (size - 1);
    while (table[slot].place != place && table[slot].place >= 0)
        slot = (slot + 1) & (size - 1);
    return table + slot;
}

static size_t table_size(int64_t cards) {
    size_t size = 2;
    while (size < 2 * (size_t)cards)
        size *= 2;
    return size;
}

/* The first steps of a Fisher-Yates shuffle. */
odds_status odds_deal_cards(uint64_t *generator, size_t trials, const int64_t *starts,
                            const int64_t *deck_sizes, int64_t *cards) {
    int64_t most = 0;
    for (size_t trial = 0; trial < trials; trial++)
        if (starts[trial + 1] - starts[trial] > most)
            most = starts[trial + 1] - starts[trial];
    moved_card *table = malloc(table_size(most) * sizeof *table);
    if (!table)
        return ODDS_NO_MEMORY;
    for (size_t trial = 0; trial < trials; trial++) {
        const int64_t count = starts[trial + 1] - starts[trial];
        const size_t size = table_size(count);
        memset(table, -1, size * sizeof *table);
        for (int64_t top = 0; top < count; top++) {
            const int64_t place = top + (int64_t)draw_below(generator, (uint64_t)(deck_sizes[trial] - top));
            const moved_card on_top = *slot_of(table, size, top);
            moved_card *chosen = slot_of(table, size, place);
            cards[starts[trial] + top] = chosen->place < 0 ? place : chosen->card;
            *chosen = (moved_card){place, on_top.place < 0 ? top : on_top.card};
        }
    }
    free(table);
    return ODDS_OK;
}
