/* The maps of changing layers that a step needs, read one step ahead on a thread of its own. */
#pragma once

#include "world/layers/step_product.h"

typedef struct kz_layer_stream kz_layer_stream;

/* Sees each band as it is read from its file onto kz_band_grid, and may refuse it. `day` is
 * the layer's own. */
typedef struct {
    bool (*inspect)(void *self, int layer, kz_date day, const float *values, kz_error *error);
    void *self;
    const kz_notes *notes; /* for the reader's warnings */
} kz_band_inspector;

/* With an inspector, which may be NULL, all is read on the caller's thread. */
kz_layer_stream *kz_layer_stream_open(const kz_scenario *scenario, const kz_world *world,
                                      const kz_band_inspector *inspector, kz_error *error);
void kz_layer_stream_close(kz_layer_stream *stream);

/* Makes these the current maps. `was_read` tells whether a new one came from the files. */
bool kz_layer_stream_load(kz_layer_stream *stream, const kz_wanted_maps *wanted, bool *was_read,
                          kz_error *error);

/* A current map, on its kz_aggregate_grid and valid until the next load; NULL for any other key. */
const float *kz_layer_stream_map(const kz_layer_stream *stream, uint64_t key);

/* Starts to read maps for a later load, which reports any failure. Call it once after a load. */
void kz_layer_stream_prefetch(kz_layer_stream *stream, const kz_wanted_maps *wanted);

/* One map on the world's grid, through a stream of its own. */
bool kz_read_aggregate(const kz_scenario *scenario, const kz_world *world,
                       const kz_aggregate *aggregate, float *map, kz_error *error);
