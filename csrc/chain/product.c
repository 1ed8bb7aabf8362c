/* The matrix product that dense elimination and squaring spend their time in. */
#include "chain/product.h"

#include <string.h>

#include "vector_paths.h"

/* A panel of the right factor, DEPTH rows of one tile's width, stays in the first-level cache. */
enum { TILE_ROWS = 4, WIDEST_TILE = 32, DEPTH = 96 };

typedef void tile_product(int64_t depth, const double *const left[TILE_ROWS], const double *panel,
                          double *tile);

/* A tile is held in registers. This is a macro because the width of a vector is part of its type. */
#define DEFINE_TILE(name, lanes, vectors)                                                                    \
    static void name(int64_t depth, const double *const left[TILE_ROWS], const double *panel,                \
                     double *tile) {                                                                         \
        typedef double vector __attribute__((vector_size(8 * lanes), aligned(8), may_alias));                \
        vector sums[TILE_ROWS][vectors] = {0};                                                               \
        for (int64_t k = 0; k < depth; k++)                                                                  \
            for (int row = 0; row < TILE_ROWS; row++)                                                        \
                for (int v = 0; v < vectors; v++)                                                            \
                    sums[row][v] += left[row][k] * ((const vector *)panel)[k * vectors + v];                 \
        for (int row = 0; row < TILE_ROWS; row++)                                                            \
            for (int v = 0; v < vectors; v++)                                                                \
                ((vector *)tile)[row * vectors + v] = sums[row][v];                                          \
    }

IN_EACH_PATH void add_panel_product(tile_product *multiply, int64_t tile_width, int64_t width,
                                    product_shape shape, double *sum, const double *left,
                                    const double *right) {
    _Alignas(64) double panel[DEPTH * WIDEST_TILE], tile[TILE_ROWS * WIDEST_TILE];
    for (int64_t k = 0; k < shape.depth; k++)
        for (int64_t j = 0; j < tile_width; j++)
            panel[k * tile_width + j] = j < width ? right[k * shape.stride + j] : 0;
    for (int64_t first = 0; first < shape.rows; first += TILE_ROWS) {
        int64_t rows = shape.rows - first < TILE_ROWS ? shape.rows - first : TILE_ROWS;
        const double *left_rows[TILE_ROWS];
        for (int64_t row = 0; row < TILE_ROWS; row++)
            left_rows[row] = left + (first + (row < rows ? row : 0)) * shape.stride;
        multiply(shape.depth, left_rows, panel, tile);
        for (int64_t row = 0; row < rows; row++)
            for (int64_t j = 0; j < width; j++)
                sum[(first + row) * shape.stride + j] += tile[row * tile_width + j];
    }
}

IN_EACH_PATH void add_product(tile_product *multiply, int64_t tile_width, product_shape shape, double *sum,
                              const double *left, const double *right) {
    for (int64_t k = 0; k < shape.depth; k += DEPTH) {
        product_shape part = shape;
        part.depth = shape.depth - k < DEPTH ? shape.depth - k : DEPTH;
        const double *rows = right + k * shape.stride;
        int64_t j = 0;
        for (; j + tile_width <= shape.columns; j += tile_width)
            add_panel_product(multiply, tile_width, tile_width, part, sum + j, left + k, rows + j);
        if (j < shape.columns)
            add_panel_product(multiply, tile_width, shape.columns - j, part, sum + j, left + k, rows + j);
    }
}

DEFINE_TILE(tile_portable, 2, 2)

#if defined(__x86_64__)
FOR_AVX2 DEFINE_TILE(tile_avx2, 4, 2) FOR_AVX512 DEFINE_TILE(tile_avx512, 8, 4)

    FOR_AVX2
    static void add_product_avx2(product_shape shape, double *sum, const double *left, const double *right) {
    add_product(tile_avx2, 8, shape, sum, left, right);
}

FOR_AVX512 static void add_product_avx512(product_shape shape, double *sum, const double *left,
                                          const double *right) {
    add_product(tile_avx512, 32, shape, sum, left, right);
}
#endif

void odds_add_product(odds_path path, product_shape shape, double *sum, const double *left,
                      const double *right) {
    switch (path) {
#if defined(__x86_64__)
    case ODDS_AVX512:
        add_product_avx512(shape, sum, left, right);
        break;
    case ODDS_AVX2:
        add_product_avx2(shape, sum, left, right);
        break;
#endif
    default: /* on Arm, these two-lane vectors are NEON */
        add_product(tile_portable, 4, shape, sum, left, right);
    }
}
