/* A stored result as a source of pictures. It holds one map at a time. */
#pragma once

#include "report/picture/samples.h"
#include "report/picture/scale.h"

typedef struct {
    kz_result *result;
    kz_scene scene;

    /* The map that was loaded last. */
    const kz_result_map *map;
    int snapshot;
    float *values;
    kz_range range;

    kz_scenario *scenario;
    float *habitat;
} kz_album;

/* The result must outlive the album. One without maps is refused. */
kz_album *kz_album_open(kz_result *result, kz_error *error);
void kz_album_close(kz_album *album);

/* Costs nothing if that map is the one in hand. */
bool kz_album_load(kz_album *album, const kz_result_map *map, int snapshot, kz_error *error);

/* Widens `range` to take in the map's snapshots from `first` to the last. */
bool kz_album_range(kz_album *album, const kz_result_map *map, int first, kz_range *range,
                    kz_error *error);

/* Shrinks the map in hand. */
bool kz_album_sample(const kz_album *album, kz_span down, kz_span across, kz_samples *samples,
                     kz_error *error);
