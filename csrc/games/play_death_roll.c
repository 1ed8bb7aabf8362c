/* Death rolls, played roll by roll.
 *
 * Games from a small start are played side by side, in step, so that the compiler can put them in vectors. A
 * game that is over goes on rolling, which does no harm: its rolls can only fall. Its table gets a new game
 * when the turn comes back to the first roller. */
#include <string.h>

#include "games/random.h"
#include "oddsmith.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "seeded games take the low half of a word first");

enum {
    GENERATORS = 32,
    TABLES = 2 * GENERATORS, /* games in step: each takes half of a generator's 64 bits */
    GAMES_IN_BLOCK = 128 * TABLES,
    SMALL_START = 1 << 24, /* above this, 32-bit draws would have to be checked too often */
};

typedef struct {
    uint64_t start, players, lose_on;
} death_roll;

typedef struct {
    int64_t rolls, first_roller_losses;
} tally;

/* Lemire's rejection, as in draw_below, for the rare round that may need it. Returns as roll_at_each_table.
 */
static uint32_t mend_rolls(uint64_t *spare, const uint32_t *bits, const uint32_t *sides, uint32_t *rolls,
                           uint32_t lose_on) {
    uint32_t above = 0;
    for (size_t i = 0; i < TABLES; i++) {
        if (bits[i] * sides[i] < sides[i] && bits[i] * sides[i] < -sides[i] % sides[i])
            rolls[i] = (uint32_t)draw_below(spare, sides[i]) + 1;
        above += rolls[i] > lose_on;
    }
    return above;
}

/* Rolls a die with each number of `sides`, none above `start`. Returns how many rolls are above `lose_on`. */
IN_EACH_PATH uint32_t roll_at_each_table(uint64_t *restrict generators, uint64_t *restrict spare,
                                         const uint32_t *restrict sides, uint32_t *restrict rolls,
                                         uint32_t start, uint32_t lose_on) {
    _Alignas(64) union {
        uint64_t words[GENERATORS];
        uint32_t halves[TABLES];
    } bits;
    uint32_t above = 0, least = UINT32_MAX;
    for (size_t i = 0; i < GENERATORS; i++)
        bits.words[i] = next_bits_strided(generators + i, GENERATORS);
    for (size_t i = 0; i < TABLES; i++) {
        uint32_t rest = bits.halves[i] * sides[i];
        rolls[i] = (uint32_t)((uint64_t)bits.halves[i] * sides[i] >> 32) + 1;
        above += (int32_t)rolls[i] > (int32_t)lose_on; /* AVX2 compares only signed integers */
        least = rest < least ? rest : least;
    }
    return least < start ? mend_rolls(spare, bits.halves, sides, rolls, lose_on) : above;
}

/* Begins a game at each free table, as long as `games` last. Returns how many began. */
IN_EACH_PATH uint32_t fill_tables(uint32_t *sides, uint32_t free, int64_t games, death_roll game) {
    uint32_t start = (uint32_t)game.start, lose_on = (uint32_t)game.lose_on;
    if (games >= free) {
        for (size_t i = 0; i < TABLES; i++)
            sides[i] = (int32_t)sides[i] > (int32_t)lose_on ? sides[i] : start;
        return free;
    }
    for (size_t i = 0, begun = 0; begun < (size_t)games; i++)
        if (sides[i] <= lose_on) {
            sides[i] = start;
            begun++;
        }
    return (uint32_t)games;
}

IN_EACH_PATH tally play_in_step(uint64_t *generator, death_roll game, int64_t games) {
    _Alignas(64) uint64_t generators[4 * GENERATORS];
    _Alignas(64) uint32_t tables[2][TABLES];
    uint32_t *sides = tables[0], *rolls = tables[1], playing = 0;
    tally found = {0, 0};
    spread_seed(next_bits(generator), 4 * GENERATORS, generators);
    for (size_t i = 0; i < TABLES; i++)
        sides[i] = 1;
    while (games || playing) {
        uint32_t begun = fill_tables(sides, TABLES - playing, games, game);
        games -= begun;
        playing += begun;
        for (uint64_t seat = 0; playing && seat < game.players; seat++) {
            uint32_t left = roll_at_each_table(generators, generator, sides, rolls, (uint32_t)game.start,
                                               (uint32_t)game.lose_on);
            uint32_t *rolled = rolls;
            rolls = sides;
            sides = rolled;
            found.rolls += playing;
            found.first_roller_losses += seat == 0 ? playing - left : 0;
            playing = left;
        }
    }
    return found;
}

#if defined(__x86_64__)
FOR_AVX2 static tally play_in_step_avx2(uint64_t *generator, death_roll game, int64_t games) {
    return play_in_step(generator, game, games);
}

FOR_AVX512 static tally play_in_step_avx512(uint64_t *generator, death_roll game, int64_t games) {
    return play_in_step(generator, game, games);
}
#endif

static tally play_one_by_one(uint64_t *generator, death_roll game, int64_t games) {
    tally found = {0, 0};
    for (; games > 0; games--) {
        uint64_t roll = game.start, turns = 0;
        while ((roll = draw_below(generator, roll) + 1) > game.lose_on)
            turns++;
        found.rolls += (int64_t)turns + 1;
        found.first_roller_losses += turns % game.players == 0;
    }
    return found;
}

static tally play_block(uint64_t *generator, death_roll game, int64_t games, odds_path path) {
    if (game.start > SMALL_START || game.lose_on > SMALL_START)
        return play_one_by_one(generator, game, games);
#if defined(__x86_64__)
    if (path == ODDS_AVX512)
        return play_in_step_avx512(generator, game, games);
    if (path == ODDS_AVX2)
        return play_in_step_avx2(generator, game, games);
#endif
    (void)path;
    return play_in_step(generator, game, games);
}

void odds_play_death_roll(odds_simulation *simulation, int64_t steps, uint64_t start, uint64_t players,
                          uint64_t lose_on, odds_path path, int64_t *counts) {
    while (steps > 0 && simulation->games_left > 0) {
        int64_t games = simulation->games_left < GAMES_IN_BLOCK ? simulation->games_left : GAMES_IN_BLOCK;
        tally found = play_block(simulation->generator, (death_roll){start, players, lose_on}, games, path);
        counts[0] += games - found.first_roller_losses;
        counts[1] += found.first_roller_losses;
        simulation->games_left -= games;
        simulation->length += (double)found.rolls;
        steps -= found.rolls;
    }
}
