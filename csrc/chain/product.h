#ifndef ODDSMITH_PRODUCT_H
#define ODDSMITH_PRODUCT_H

#include "oddsmith.h"

/* A product of a `rows` x `depth` and a `depth` x `columns` matrix. In both, and in the result, each row
 * starts `stride` entries after the one before. */
typedef struct {
    int64_t rows, depth, columns, stride;
} product_shape;

/* sum += left * right. Every path gives the same bits. */
void odds_add_product(odds_path path, product_shape shape, double *sum, const double *left,
                      const double *right);

#endif
