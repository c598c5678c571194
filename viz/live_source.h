/* A run in progress as a source of frames. Only what fits the screen leaves the back end. */
#pragma once

#include "engine/run.h"
#include "viz/channel.h"

typedef struct {
    kz_scene scene; /* the run's maps, and then the world's layers */

    const kz_world *world;
    kz_backend *backend;
    kz_run *run;
    kz_result_header header;
    struct kz_overlay *overlay;
    kz_result_map *maps;
    kz_map run_maps[KZ_MAP_COUNT];
    int run_map_count;
    float *downsampled; /* in the back end's memory */
    size_t downsampled_bytes;
    kz_samples layer; /* kept, as a layer looks the same at every step */
    int layer_shown;
} kz_live_source;

/* `source` starts zeroed, must stay where it is, and needs freeing even if this fails. */
bool kz_live_source_open(kz_live_source *source, const kz_scenario *scenario, const kz_world *world,
                         kz_backend *backend, kz_run *run, kz_error *error);
void kz_live_source_free(kz_live_source *source);

/* Fills the samples, range and readings of the frame's selection at the run's current step. */
bool kz_live_source_fill(kz_live_source *source, kz_frame *frame, kz_error *error);
