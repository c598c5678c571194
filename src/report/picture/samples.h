/* Part of a map at screen size, in host memory. */
#pragma once

#include "kernels/model/observe/downsample.h"
#include "result/result.h"

typedef struct {
    kz_span down, across;
    float *values; /* down.samples x across.samples */
    size_t capacity;
} kz_samples;

size_t kz_samples_count(const kz_samples *samples);

/* Makes room for these spans, and leaves the values undefined. */
bool kz_samples_resize(kz_samples *samples, kz_span down, kz_span across, kz_error *error);
void kz_samples_free(kz_samples *samples);

/* The pass that fills `samples` from that map. */
kz_downsample kz_samples_pass(const kz_samples *samples, const kz_result_map *map, kz_plane plane,
                              int pitch);
