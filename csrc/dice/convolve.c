/* Direct convolution. An FFT would be quicker on long inputs, but its error is absolute: it loses the tails.
 *
 * The output is made a tile at a time. For each, the tiles of the input whose products are too small to
 * change any of its entries are left out, which is most of them when the inputs are bell-shaped. */
#include <stdlib.h>
#include <string.h>

#include "oddsmith.h"
#include "vector_paths.h"

enum {
    TILE = 64,
    WAYS = 8,
    TAPS_AT_ONCE = 512, /* summing in two stages keeps the rounding error of a long sum small */
};

/* Inputs are scaled up so that products stay clear of subnormal numbers, which are slow and inexact. */
#define SCALE 0x1p511
#define UNSCALE 0x1p-1022
#define UNDERFLOW 0x1p-80 /* scaled; even 2^24 such products make less than the least double */
#define INVISIBLE 0x1p-80 /* likewise, against the least entry of the tile */

#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 1")

/* Left alone, the compiler folds the load into each of its uses, and loads become the bottleneck. */
#if defined(__x86_64__)
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector) (void)0
#endif

typedef double pair __attribute__((vector_size(2 * sizeof(double))));
#define NAME add_taps_portable
#define TARGET
#define LANES 2
#define VECTOR pair
#define SPLAT(x) ((pair){x, x})
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#include "dice/convolve_taps.h"

#if defined(__x86_64__)
#include <immintrin.h>
#define NAME add_taps_avx2
#define TARGET FOR_AVX2
#define LANES 4
#define VECTOR __m256d
#define SPLAT _mm256_set1_pd
#define MULTIPLY_ADD _mm256_fmadd_pd
#include "dice/convolve_taps.h"

#define NAME add_taps_avx512
#define TARGET FOR_AVX512
#define LANES 8
#define VECTOR __m512d
#define SPLAT _mm512_set1_pd
#define MULTIPLY_ADD _mm512_fmadd_pd
#include "dice/convolve_taps.h"
#elif defined(__aarch64__)
#include <arm_neon.h>
#define NAME add_taps_neon
#define TARGET
#define LANES 2
#define VECTOR float64x2_t
#define SPLAT vdupq_n_f64
#define MULTIPLY_ADD(a, b, c) vfmaq_f64(c, a, b)
#include "dice/convolve_taps.h"
#endif

typedef void (*tap_adder)(const double *, ptrdiff_t, const double *, double *);

static tap_adder adder_for(odds_path path) {
#if defined(__x86_64__)
    if (path != ODDS_PORTABLE)
        return path == ODDS_AVX512 ? add_taps_avx512 : add_taps_avx2;
#elif defined(__aarch64__)
    if (path == ODDS_NEON)
        return add_taps_neon;
#endif
    (void)path;
    return add_taps_portable;
}

static double greater(double a, double b) {
    return a > b ? a : b;
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

/* An input without its leading and trailing zeros, scaled, and padded with a tile of zeros on either side. */
typedef struct {
    ptrdiff_t skipped, size, tiles;
    double *values, *largest, *least; /* the last two per tile; all three may be read from one tile before */
    double *memory;
} operand;

static int prepare(operand *input, const double *values, size_t size) {
    size_t first = 0;
    while (first < size && values[first] == 0)
        first++;
    while (size > first && values[size - 1] == 0)
        size--;
    const size_t tiles = (size - first + TILE - 1) / TILE;
    double *memory = calloc((tiles + 2) * (TILE + 2), sizeof(double));
    if (!memory)
        return 0;
    *input = (operand){(ptrdiff_t)first, (ptrdiff_t)(size - first), (ptrdiff_t)tiles, .memory = memory};
    input->values = memory + TILE;
    input->largest = memory + (tiles + 2) * TILE + 1;
    input->least = input->largest + tiles + 2;
    for (size_t i = first; i < size; i++)
        input->values[i - first] = values[i] * SCALE;
    for (size_t tile = 0; tile < tiles; tile++) {
        const double *entries = input->values + tile * TILE;
        /* Several running extremes, so that no comparison waits for the one before. */
        double largest[WAYS], least[WAYS];
        memcpy(largest, entries, sizeof largest);
        memcpy(least, entries, sizeof least);
        for (int i = WAYS; i < TILE; i += WAYS) {
            ROLLED for (int way = 0; way < WAYS; way++) {
                largest[way] = greater(entries[i + way], largest[way]);
                least[way] = smaller(entries[i + way], least[way]);
            }
        }
        for (int way = 1; way < WAYS; way++) {
            largest[0] = greater(largest[way], largest[0]);
            least[0] = smaller(least[way], least[0]);
        }
        input->largest[tile] = largest[0];
        input->least[tile] = least[0];
    }
    return 1;
}

static ptrdiff_t earlier(ptrdiff_t a, ptrdiff_t b) {
    return a < b ? a : b;
}

/* The largest product that a tile of the taps can give to an output tile. */
static double ceiling(const operand *taps, const operand *signal, ptrdiff_t output, ptrdiff_t tile) {
    return taps->largest[tile] * greater(signal->largest[output - tile], signal->largest[output - tile - 1]);
}

/* Adds to an output tile the products of the taps below `end`. */
static void fill_tile(tap_adder add_taps, const operand *taps, const operand *signal, ptrdiff_t output,
                      ptrdiff_t end, double *sums) {
    ptrdiff_t low = output > signal->tiles ? output - signal->tiles : 0;
    ptrdiff_t high = earlier(output + 1, taps->tiles);
    double least_entry = 0;
    for (ptrdiff_t tile = low; tile < high; tile++) {
        const double here = signal->least[output - tile], before = signal->least[output - tile - 1];
        least_entry = greater(least_entry, taps->largest[tile] * smaller(here, before));
    }
    const double visible = greater(least_entry * INVISIBLE, UNDERFLOW);
    while (low < high && ceiling(taps, signal, output, low) < visible)
        low++;
    while (low < high && ceiling(taps, signal, output, high - 1) < visible)
        high--;
    end = earlier(end, high * TILE);
    for (ptrdiff_t tap = low * TILE; tap < end; tap += TAPS_AT_ONCE)
        add_taps(taps->values + tap, earlier(TAPS_AT_ONCE, end - tap), signal->values + output * TILE - tap,
                 sums);
}

/* In a square, each product with one factor before the half-way tap comes twice. The others are the square
 * of the values from there on. */
static void fill_tile_of_square(tap_adder add_taps, const operand *input, ptrdiff_t output, double *sums) {
    const ptrdiff_t half = output * TILE / 2;
    fill_tile(add_taps, input, input, output, half, sums);
    for (int i = 0; i < TILE; i++)
        sums[i] *= 2;
    double rest[2 * TILE] = {0};
    memcpy(rest + TILE, input->values + half, TILE * sizeof(double));
    add_taps(rest + TILE, TILE, rest + TILE, sums);
}

static void convolve(tap_adder add_taps, const operand *taps, const operand *signal, double *sum) {
    const ptrdiff_t size = taps->size ? taps->size + signal->size - 1 : 0;
    for (ptrdiff_t output = 0; output * TILE < size; output++) {
        double sums[TILE] = {0};
        if (taps == signal)
            fill_tile_of_square(add_taps, taps, output, sums);
        else
            fill_tile(add_taps, taps, signal, output, taps->size, sums);
        double *entries = sum + taps->skipped + signal->skipped + output * TILE;
        for (ptrdiff_t i = 0; i < earlier(TILE, size - output * TILE); i++)
            entries[i] = sums[i] * UNSCALE;
    }
}

odds_status odds_convolve(odds_path path, const double *a, size_t a_size, const double *b, size_t b_size,
                          double *sum) {
    const int square = a == b && a_size == b_size;
    operand first = {0}, second = {0};
    const int ready = prepare(&first, a, a_size) && (square || prepare(&second, b, b_size));
    if (ready) {
        memset(sum, 0, (a_size + b_size - 1) * sizeof(double));
        if (square)
            convolve(adder_for(path), &first, &first, sum);
        else if (first.size <= second.size)
            convolve(adder_for(path), &first, &second, sum);
        else
            convolve(adder_for(path), &second, &first, sum);
    }
    free(first.memory);
    free(second.memory);
    return ready ? ODDS_OK : ODDS_NO_MEMORY;
}
