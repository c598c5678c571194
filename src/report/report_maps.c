/* A result's maps, reduced and packed as page/maps.js expects them. */
#include "geo/compass.h"
#include "report/picture/stored_overlay.h"
#include "report/report.h"
#include "report/report_overlay.h"
#include "report/report_view.h"
#include "result/ensemble.h"

#include <libdeflate.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

/* A pixel takes a byte before deflating, so each map's budget of pixels bounds the page's size. */
enum { MAX_FRAMES = 121, MAIN_BUDGET = 15000000, OTHER_BUDGET = 3000000, MAX_LAYERS = 6 };
enum { OUTSIDE, EMPTY, LOWEST, HIGHEST = 255 };

typedef struct {
    kz_map_cache *cache;
    kz_report_view view;
    kz_samples samples;
    uint8_t *codes, *packed;
    size_t pixels, packed_capacity;
    struct libdeflate_compressor *compressor;
} packer;

static bool is_arrival(const kz_result_map *map) {
    return kz_ramp_for(map->name) == KZ_RAMP_ARRIVAL;
}

static bool is_logarithmic(const kz_result_map *map) {
    return kz_ramp_for(map->name) != KZ_RAMP_LAYER && !is_arrival(map) &&
           kz_ramp_for(map->name) != KZ_RAMP_YEARS && !kz_is_chance_map(map->name);
}

/* Indices mean nothing to a reader, and differ between results. */
static bool shows_levels(const kz_map_cache *cache, const kz_result_map *map) {
    return strcmp(map->name, "level") == 0 && cache->scene.levels.count > 0;
}

static void replace_indices(kz_numbers levels, float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i] >= 0 && values[i] < (float)levels.count)
            values[i] = (float)levels.values[(size_t)values[i]];
}

/* A forecast's chances are packed as they are coloured, or the small ones would all be alike. */
static kz_range encode_chances(const float *values, size_t count, uint8_t *codes) {
    for (size_t i = 0; i < count; i++)
        if (values[i] >= KZ_LEAST_CHANCE)
            codes[i] = (uint8_t)(LOWEST + lroundf(kz_forecast_along(fminf(values[i], 1)) *
                                                  (HIGHEST - LOWEST)));
        else
            codes[i] = isnan(values[i]) ? OUTSIDE : EMPTY;
    return (kz_range){KZ_LEAST_CHANCE, 1};
}

static kz_range encode(const kz_result_map *map, const float *values, size_t count,
                       uint8_t *codes) {
    bool all = kz_ramp_for(map->name) == KZ_RAMP_LAYER;
    bool zero = is_arrival(map);
    kz_range range = KZ_EMPTY_RANGE;
    for (size_t i = 0; i < count; i++) {
        bool shown = all || values[i] > 0 || (zero && values[i] == 0);
        codes[i] = !isfinite(values[i]) ? OUTSIDE : shown ? LOWEST : EMPTY;
        if (codes[i] == LOWEST)
            kz_range_join(&range, (kz_range){values[i], values[i]});
    }
    bool logarithmic = is_logarithmic(map);
    double low = range.low;
    double length = logarithmic ? log(range.high / low) : range.high - low;
    for (size_t i = 0; i < count && range.low < range.high; i++)
        if (codes[i] == LOWEST) {
            double along = (logarithmic ? log(values[i] / low) : values[i] - low) / length;
            codes[i] = (uint8_t)(LOWEST + lround(along * (HIGHEST - LOWEST)));
        }
    return range;
}

static bool add_frame(packer *pack, const kz_result_map *map, int snapshot, json_t *frames,
                      kz_error *error) {
    kz_map_cache *cache = pack->cache;
    if (!kz_map_cache_load(cache, map, snapshot, error) ||
        !kz_map_cache_sample(cache, pack->view.down, pack->view.across, &pack->samples, error))
        return false;
    if (shows_levels(cache, map))
        replace_indices(cache->scene.levels, pack->samples.values, pack->pixels);
    kz_range range = kz_scene_ramp(&cache->scene, map) == KZ_RAMP_FORECAST
                         ? encode_chances(pack->samples.values, pack->pixels, pack->codes)
                         : encode(map, pack->samples.values, pack->pixels, pack->codes);
    size_t size = libdeflate_zlib_compress(pack->compressor, pack->codes, pack->pixels,
                                           pack->packed, pack->packed_capacity);
    char *base64 = kz_allocate(size / 3 + 2, 4, error);
    if (!base64)
        return false;
    EVP_EncodeBlock((unsigned char *)base64, pack->packed, (int)size);
    json_t *frame = kz_report_moment(cache->result, cache->result->snapshot_steps[snapshot]);
    bool ok = kz_json_append(frames, frame, error) &&
              kz_json_extend(frame,
                             json_pack("{so so ss}", "low", kz_json_number(range.low), "high",
                                       kz_json_number(range.high), "pixels", base64),
                             error);
    free(base64);
    return ok;
}

static int count_frames(const packer *pack, const kz_result_map *map) {
    bool is_main = strcmp(map->name, "abundance") == 0 || strcmp(map->name, "probability") == 0;
    size_t affordable = (is_main ? MAIN_BUDGET : OTHER_BUDGET) / pack->pixels;
    return (int)fmin((double)affordable, fmin(MAX_FRAMES, pack->cache->result->snapshot_count));
}

static bool add_map(packer *pack, const kz_result_map *map, json_t *maps, kz_error *error) {
    const char *description = map->description;
    if (shows_levels(pack->cache, map))
        description = "abundance, rounded to the nearest level";
    kz_ramp ramp = kz_scene_ramp(&pack->cache->scene, map);
    json_t *entry = json_pack(
        "{so so si sb sb sb sb sb sb sb s[]}", "name", kz_json_text(map->name), "description",
        kz_json_text(description), "ramp", ramp, "rooted", ramp == KZ_RAMP_FORECAST, "years",
        ramp == KZ_RAMP_YEARS, "timed", map->timed, "arrival", is_arrival(map), "logarithmic",
        is_logarithmic(map), "chance", kz_is_chance_map(map->name), "first_run",
        kz_is_first_replicate_map(&pack->cache->result->header, map), "frames");
    bool ok = kz_json_append(maps, entry, error);
    int count = map->timed ? count_frames(pack, map) : 1;
    for (int i = 0; ok && i < count; i++)
        ok = add_frame(pack, map, kz_report_pick(i, count, pack->cache->result->snapshot_count),
                       json_object_get(entry, "frames"), error);
    return ok;
}

/* Lengths are metres from the grid's north-west corner, and north is degrees clockwise from up. */
static json_t *describe_view(const kz_grid *grid, const kz_report_view *view) {
    double width = kz_grid_cell_width(grid);
    double height = kz_grid_cell_height(grid);
    kz_span down = view->down;
    kz_span across = view->across;
    kz_compass compass = kz_grid_compass(grid);
    return json_pack("{so si si sb s[ffff] s[ff]}", "north",
                     kz_json_number(compass.undefined ? NAN : kz_bearing_on_grid(&compass, 0)),
                     "width", across.samples, "height", down.samples, "reduced",
                     down.samples < down.cells || across.samples < across.cells, "view",
                     across.first * width, down.first * height, across.cells * width,
                     down.cells * height, "whole", grid->cols * width, grid->rows * height);
}

static bool add_maps(packer *pack, json_t *entry, kz_error *error) {
    const kz_result *result = pack->cache->result;
    char habitat[2 * KZ_RESULT_NAME_SIZE] = "";
    if (pack->cache->scene.habitat.values)
        snprintf(habitat, sizeof habitat, KZ_LAYER_PREFIX "%s", pack->cache->scene.habitat.name);
    json_t *maps = json_object_get(entry, "maps");
    bool ok = true;
    for (int i = 0; ok && i < result->map_count; i++)
        ok = kz_is_layer_map(result->maps[i].name) || add_map(pack, &result->maps[i], maps, error);
    for (int i = 0, layers = 0; ok && i < result->map_count; i++) {
        const kz_result_map *map = &result->maps[i];
        if (kz_is_layer_map(map->name) &&
            (strcmp(map->name, habitat) == 0 || ++layers < MAX_LAYERS))
            ok = add_map(pack, map, maps, error);
    }
    json_t *overlay =
        ok ? kz_report_overlay(pack->cache->overlay, pack->view.down, pack->view.across, error)
           : NULL;
    return overlay && kz_json_extend(entry,
                                     json_pack("{so so so}", "overlay", overlay, "habitat",
                                               kz_json_text(habitat), "picture",
                                               describe_view(&result->header.grid, &pack->view)),
                                     error);
}

static bool pack_maps(kz_result *result, const kz_report_view *view,
                      const kz_overlay_options *overlay, json_t *entry, kz_error *error) {
    packer pack = {.view = *view, .compressor = libdeflate_alloc_compressor(6)};
    pack.pixels = (size_t)view->down.samples * (size_t)view->across.samples;
    pack.packed_capacity = libdeflate_zlib_compress_bound(NULL, pack.pixels);
    pack.codes = kz_allocate(pack.pixels, 1, error);
    pack.packed = kz_allocate(pack.packed_capacity, 1, error);
    pack.cache = kz_map_cache_open(result, error);
    bool ok = pack.cache && pack.codes && pack.packed &&
              (pack.compressor || kz_fail(error, "out of memory")) &&
              kz_map_cache_add_overlay(pack.cache, overlay, error) && add_maps(&pack, entry, error);
    kz_map_cache_close(pack.cache);
    kz_samples_free(&pack.samples);
    libdeflate_free_compressor(pack.compressor);
    free(pack.codes);
    free(pack.packed);
    return ok;
}

bool kz_report_maps(kz_result *const *results, int count, const kz_overlay_options *overlay,
                    json_t *entries, kz_error *error) {
    kz_report_view views[KZ_MAX_REPORTED];
    bool ok = kz_report_views(results, count, views, error);
    for (int i = 0; ok && i < count; i++) {
        json_t *entry = json_array_get(entries, (size_t)i);
        ok = kz_json_extend(entry, json_pack("{s[]}", "maps"), error) &&
             (results[i]->map_count == 0 || results[i]->snapshot_count == 0 ||
              pack_maps(results[i], &views[i], overlay, entry, error));
    }
    return ok;
}
