/* Mean and variance of the counts in the window around each cell, from exact integer sums. */
#pragma once

#include "kernels/model/core/plane.h"

typedef struct kz_window {
    kz_shape shape;
    kz_plane counts;
    int reach;
    float *mean, *variance; /* both or neither */
    float *maxima;          /* optional: two values, raised to the largest of each */
    const uint8_t *live;    /* optional: no other tile holds anyone */
    void *scratch;          /* of kz_window_scratch_bytes */
} kz_window;

/* Of the inside cells. The sums may wrap around on the way, since only differences are used. */
typedef struct {
    uint64_t cells, sum;
    kz_uint128 squares;
} kz_moments;

KZ_RULE kz_moments kz_moments_plus(kz_moments a, kz_moments b) {
    kz_moments sum = {a.cells + b.cells, a.sum + b.sum, a.squares + b.squares};
    return sum;
}

KZ_RULE kz_moments kz_moments_minus(kz_moments a, kz_moments b) {
    kz_moments rest = {a.cells - b.cells, a.sum - b.sum, a.squares - b.squares};
    return rest;
}

/* A back end may keep the moments of every column for each strip of this many rows. */
enum { KZ_WINDOW_STRIP = 16 };

KZ_SHARED int kz_strips_over(int rows) {
    return (rows + KZ_WINDOW_STRIP - 1) / KZ_WINDOW_STRIP;
}

/* The strips above the map from which a window reaches into it. */
KZ_SHARED int kz_strips_above(const kz_shape *shape, int reach) {
    return kz_strips_over(reach < shape->rows ? reach : shape->rows);
}

KZ_SHARED size_t kz_window_scratch_bytes(const kz_shape *shape, int reach) {
    int strips = kz_strips_above(shape, reach) + kz_strips_over(shape->rows);
    return kz_cell(shape, strips, 0) * sizeof(kz_moments);
}

typedef struct {
    float mean, variance;
} kz_window_statistics;

/* `spread` is cells x squares - sum^2, which is exact and so never negative. */
KZ_RULE kz_window_statistics kz_statistics_from(double inverse_cells, double sum, double spread) {
    kz_window_statistics statistics = {(float)(sum * inverse_cells),
                                       (float)(spread * inverse_cells * inverse_cells)};
    return statistics;
}

KZ_RULE kz_window_statistics kz_statistics_of_spread(uint64_t cells, uint64_t sum,
                                                     kz_uint128 spread) {
    double rounded = (double)(uint64_t)spread;
    if (spread >> 64)
        rounded = fma((double)(uint64_t)(spread >> 64), 0x1p64, rounded);
    return kz_statistics_from(1.0 / (double)cells, (double)sum, rounded);
}

KZ_RULE kz_window_statistics kz_statistics_of(kz_moments moments) {
    return kz_statistics_of_spread(moments.cells, moments.sum,
                                   moments.squares * moments.cells -
                                       (kz_uint128)moments.sum * moments.sum);
}
