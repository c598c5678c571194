#include "report/picture/album.h"

#include "kernels/cpu/downsample.h"
#include "result/ensemble.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_whole(kz_result *result, const kz_result_map *map, int snapshot, float *values,
                       kz_range *range, kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    if (!kz_result_read_shown(result, map, snapshot, values, error))
        return false;
    *range = KZ_EMPTY_RANGE;
    kz_range_widen(range, values, kz_grid_cells(grid));
    return true;
}

static bool read_habitat(kz_album *album, kz_error *error) {
    int layer = kz_habitat_layer(album->scenario);
    if (layer == KZ_NO_LAYER)
        return true;
    kz_shown_habitat *habitat = &album->scene.habitat;
    char name[KZ_RESULT_NAME_SIZE];
    snprintf(habitat->name, sizeof habitat->name, "%s", album->scenario->layers[layer].name);
    snprintf(name, sizeof name, KZ_LAYER_PREFIX "%.240s", habitat->name);
    const kz_result_map *map = kz_result_find_map(album->result, name, NULL);
    if (!map)
        return true;
    kz_range range;
    album->habitat = kz_allocate(kz_grid_cells(&album->result->header.grid), sizeof(float), error);
    if (!album->habitat || !read_whole(album->result, map, 0, album->habitat, &range, error))
        return false;
    habitat->values = album->habitat;
    habitat->low = range.low;
    habitat->high = range.high;
    return true;
}

/* The scenario only says what to draw beneath the maps and how to label levels, so a result whose
 * scenario this version cannot read is still shown. */
static bool read_scenario(kz_album *album, kz_error *error) {
    const kz_result *result = album->result;
    kz_error unreadable = {0};
    album->scenario =
        kz_scenario_parse(result->header.scenario, result->path, NULL, NULL, &unreadable);
    if (!album->scenario)
        return true;
    album->scene.levels = album->scenario->analysis.levels;
    return read_habitat(album, error);
}

kz_album *kz_album_open(kz_result *result, kz_error *error) {
    if (result->map_count == 0 || result->snapshot_count == 0) {
        kz_error_set(error, KZ_BAD_INPUT,
                     "%s holds no maps to show; run its scenario with output.maps = true",
                     result->path);
        return NULL;
    }
    kz_album *album = kz_allocate(1, sizeof *album, error);
    if (!album)
        return NULL;
    album->result = result;
    album->scene =
        (kz_scene){.header = &result->header, .maps = result->maps, .map_count = result->map_count};
    album->values = kz_allocate(kz_grid_cells(&result->header.grid), sizeof(float), error);
    if (album->values && read_scenario(album, error))
        return album;
    kz_album_close(album);
    return NULL;
}

void kz_album_close(kz_album *album) {
    if (!album)
        return;
    kz_scenario_free(album->scenario);
    free(album->values);
    free(album->habitat);
    free(album);
}

bool kz_album_load(kz_album *album, const kz_result_map *map, int snapshot, kz_error *error) {
    if (map == album->map && (snapshot == album->snapshot || !map->timed))
        return true;
    album->map = NULL;
    if (!read_whole(album->result, map, snapshot, album->values, &album->range, error))
        return false;
    album->map = map;
    album->snapshot = snapshot;
    return true;
}

bool kz_album_range(kz_album *album, const kz_result_map *map, int first, kz_range *range,
                    kz_error *error) {
    for (int snapshot = first; snapshot < album->result->snapshot_count; snapshot++) {
        if (!kz_album_load(album, map, snapshot, error))
            return false;
        kz_range_join(range, album->range);
    }
    return true;
}

bool kz_album_sample(const kz_album *album, kz_span down, kz_span across, kz_samples *samples,
                     kz_error *error) {
    if (!kz_samples_resize(samples, down, across, error))
        return false;
    kz_plane plane = {album->values, KZ_FLOAT32};
    kz_downsample pass =
        kz_samples_pass(samples, album->map, plane, album->scene.header->grid.cols);
    kz_downsample_on_host(&pass, omp_get_max_threads());
    return true;
}
