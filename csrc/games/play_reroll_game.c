/* The re-roll game, played with real dice. The dice that are kept stand first in `faces`. */
#include <stdlib.h>

#include "games/random.h"
#include "oddsmith.h"

typedef struct {
    int64_t face, dice;
} face_count;

/* A hash table, since a die may have far more sides than there are dice. Faces are random, so their low bits
 * are hash enough. */
typedef struct {
    face_count *slots;
    size_t size; /* a power of two */
} face_counts;

static face_count *count_of(face_counts table, int64_t face) {
    size_t slot = (size_t)face & (table.size - 1);
    while (table.slots[slot].face != face && table.slots[slot].dice > 0)
        slot = (slot + 1) & (table.size - 1);
    return table.slots + slot;
}

/* Counts the faces, and returns the commonest. */
static face_count count_faces(face_counts table, const int64_t *faces, int64_t dice) {
    face_count commonest = {0, 0};
    for (size_t slot = 0; slot < table.size; slot++)
        table.slots[slot] = (face_count){(int64_t)slot, 0};
    for (int64_t die = 0; die < dice; die++) {
        face_count *count = count_of(table, faces[die]);
        count->face = faces[die];
        if (++count->dice > commonest.dice)
            commonest = *count;
    }
    return commonest;
}

/* Moves the dice that the rule keeps to the front, and returns their number. */
static int64_t keep_dice(odds_reroll_rule rule, face_counts table, int64_t *faces, int64_t dice) {
    face_count commonest = count_faces(table, faces, dice);
    int64_t kept = 0;
    for (int64_t die = 0; die < dice; die++) {
        int64_t face = faces[kept] = faces[die];
        kept += rule == ODDS_KEEP_LARGEST_SET ? face == commonest.face : count_of(table, face)->dice == 1;
    }
    return kept;
}

odds_status odds_play_reroll_game(odds_simulation *simulation, int64_t steps, odds_reroll_rule rule,
                                  int64_t dice, uint64_t sides, int64_t *faces, int64_t *counts) {
    face_counts table = {NULL, 2};
    while (table.size < 2 * (size_t)dice)
        table.size *= 2;
    if (!(table.slots = malloc(table.size * sizeof *table.slots)))
        return ODDS_NO_MEMORY;
    for (int64_t kept = simulation->position; steps > 0 && simulation->games_left > 0; steps--) {
        for (int64_t die = kept; die < dice; die++)
            faces[die] = (int64_t)draw_below(simulation->generator, sides);
        simulation->length++;
        kept = keep_dice(rule, table, faces, dice);
        if (kept == dice || kept == 0) {
            counts[kept == 0]++;
            simulation->games_left--;
            kept = 0;
        }
        simulation->position = kept;
    }
    free(table.slots);
    return ODDS_OK;
}
