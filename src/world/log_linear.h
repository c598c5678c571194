/* A map whose logarithm is an offset plus a coefficient times each of some layers. */
#pragma once

#include <stddef.h>

typedef struct {
    const float *offset;        /* -INFINITY where the map is 0 */
    const float *const *layers; /* a number in every cell */
    const double *coefficients;
    int count;
} kz_log_linear;

/* The logarithms of a run of cells. */
void kz_log_linear_logs(const kz_log_linear *map, size_t first, size_t count, float *logs);

/* The highest logarithm of all `cells`. */
float kz_log_linear_peak(const kz_log_linear *map, size_t cells);

/* A run of cells over exp(`ceiling`), and 1 where they are above that. */
void kz_log_linear_shares(const kz_log_linear *map, float ceiling, size_t first, size_t count,
                          float *shares);
