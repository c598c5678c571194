/* Reduces part of a map to screen size. The samples share the cells out exactly and each keeps its
 * most telling cell, so no occupied cell is averaged away or skipped. */
#pragma once

#include "kernels/model/core/plane.h"

/* `cells` rows or columns from `first`, cut into `samples` runs; 1 <= samples <= cells. */
typedef struct {
    int first, cells, samples;
} kz_span;

typedef struct kz_downsample {
    kz_plane plane;
    int pitch; /* any number of cells from the map's width up */
    kz_span down, across;
    bool earliest;  /* keep the smallest value that is not negative (else -1), not the largest */
    float *samples; /* down.samples x across.samples; NaN where every cell is outside */
} kz_downsample;

KZ_SHARED bool kz_span_equal(kz_span a, kz_span b) {
    return a.first == b.first && a.cells == b.cells && a.samples == b.samples;
}

/* The first cell of a sample; `sample` may be one past the last. */
KZ_SHARED int kz_span_start(kz_span span, int sample) {
    return span.first + (int)((int64_t)sample * span.cells / span.samples);
}

/* NaN where the cell is outside. */
KZ_RULE float kz_value_at(kz_plane plane, size_t cell) {
    if (plane.type == KZ_FLOAT32)
        return ((const float *)plane.cells)[cell];
    if (plane.type == KZ_INT16) {
        int16_t value = ((const int16_t *)plane.cells)[cell];
        return value == INT16_MIN ? NAN : (float)value;
    }
    if (plane.type == KZ_INT32) {
        int32_t value = ((const int32_t *)plane.cells)[cell];
        return value == INT32_MIN ? NAN : (float)value;
    }
    uint32_t count = kz_count_at(plane, cell);
    return count == kz_outside(plane.type) ? NAN : (float)count;
}

/* A sample keeps the cell of highest rank. Every value outranks an outside cell. */
#define KZ_RANK_OUTSIDE (-INFINITY)
#define KZ_RANK_NEVER (-3e38f)

KZ_RULE float kz_downsample_rank(float value, bool earliest) {
    if (!earliest)
        return value;
    return value < 0 ? KZ_RANK_NEVER : -value;
}

/* A comparison with NaN is false, so outside cells never win. */
KZ_RULE float kz_downsample_keep(float best, float rank) {
    return rank > best ? rank : best;
}

KZ_RULE float kz_downsample_value(float rank, bool earliest) {
    if (rank == KZ_RANK_OUTSIDE)
        return NAN;
    if (!earliest)
        return rank + 0.0f; /* never -0, which would depend on the order of the cells */
    return rank == KZ_RANK_NEVER ? -1.0f : 0.0f - rank;
}
