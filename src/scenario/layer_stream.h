/* A layer that changes, read one date ahead on a thread of its own. */
#pragma once

#include "scenario/world.h"

typedef struct kz_layer_stream kz_layer_stream;

/* Starts at the world's values. */
kz_layer_stream *kz_layer_stream_open(const kz_scenario *scenario, const kz_world *world, int layer,
                                      kz_error *error);
void kz_layer_stream_close(kz_layer_stream *stream);

/* The values that update `step` reads, valid until the next call, and their slice. */
const float *kz_layer_stream_seek(kz_layer_stream *stream, int step, int *slice, kz_error *error);
