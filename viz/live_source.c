#include "viz/live_source.h"

#include "engine/arena.h"
#include "ensemble/description.h"
#include "kernels/cpu/downsample.h"
#include "report/overlay/regions.h"
#include "world/observed.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static kz_shown_habitat find_habitat(const kz_scenario *scenario, const kz_world *world) {
    kz_shown_habitat habitat = {0};
    int index = kz_habitat_layer(scenario);
    if (index != KZ_NO_LAYER) {
        const kz_layer *layer = &world->layers[index];
        habitat = (kz_shown_habitat){layer->values, .low = layer->min, .high = layer->max};
        snprintf(habitat.name, sizeof habitat.name, "%s", scenario->layers[index].name);
    }
    return habitat;
}

static bool add_observations(kz_overlay *overlay, const kz_scenario *scenario,
                             const kz_world *world, kz_error *error) {
    for (int i = 0; i < scenario->observation_count; i++) {
        const uint8_t *observed = kz_observed(world, i);
        size_t first = overlay->marks[KZ_MARK_SIGHTING].count;
        for (size_t cell = 0, cells = kz_grid_cells(&world->grid); cell < cells; cell++)
            if (observed[cell] & KZ_SURVEYED && observed[cell] & KZ_FOUND &&
                !kz_overlay_add_mark(overlay, KZ_MARK_SIGHTING, cell,
                                     scenario->observations[i].step, error))
                return false;
        kz_overlay_drop_range(overlay, first);
    }
    return true;
}

static bool open_overlay(kz_live_source *source, const kz_scenario *scenario, kz_error *error) {
    source->overlay = kz_overlay_open(&source->header, NULL, error);
    bool ok = source->overlay && add_observations(source->overlay, scenario, source->world, error);
    kz_drawn_zone zone;
    for (int next = 0; ok && kz_next_drawn_zone(scenario, &next, &zone);) {
        const kz_layer *layer = &source->world->layers[zone.layer];
        ok = kz_overlay_add_zone(source->overlay, &zone, layer->values, layer->names, error);
    }
    if (ok)
        kz_overlay_name_regions(source->overlay);
    return ok;
}

bool kz_live_source_open(kz_live_source *source, const kz_scenario *scenario, const kz_world *world,
                         kz_backend *backend, kz_run *run, kz_error *error) {
    *source = (kz_live_source){.world = world, .backend = backend, .run = run, .layer_shown = -1};
    source->maps =
        kz_allocate(KZ_MAP_COUNT + (size_t)world->layer_count, sizeof *source->maps, error);
    if (!source->maps || !kz_describe_run(&source->header, scenario, world, backend, error) ||
        !open_overlay(source, scenario, error))
        return false;
    int count = 0;
    for (kz_map map = 0; map < KZ_MAP_COUNT; map++)
        if (kz_describe_map(&source->maps[count], scenario, run, map))
            source->run_maps[count++] = map;
    source->run_map_count = count;
    for (int i = 0; i < world->layer_count; i++)
        source->maps[count++] = kz_describe_layer(scenario->layers[i].name);
    source->scene = (kz_scene){&source->header,
                               source->maps,
                               count,
                               scenario->analysis.levels,
                               find_habitat(scenario, world),
                               .overlay = source->overlay};
    return true;
}

static void release_downsampled(kz_live_source *source) {
    if (source->downsampled)
        source->backend->release(source->backend, source->downsampled, source->downsampled_bytes);
}

void kz_live_source_free(kz_live_source *source) {
    release_downsampled(source);
    kz_samples_free(&source->layer);
    kz_overlay_free(source->overlay);
    kz_result_header_free(&source->header);
    free(source->maps);
}

/* NULL for a map of the run. */
static const kz_layer *layer_of(const kz_live_source *source, int map) {
    return map < source->run_map_count ? NULL : &source->world->layers[map - source->run_map_count];
}

/* Each fills `samples`, which has the spans and the room. */

static bool downsample_run_map(kz_live_source *source, int map, kz_samples *samples,
                               kz_error *error) {
    kz_backend *backend = source->backend;
    size_t bytes = kz_samples_count(samples) * sizeof(float);
    if (bytes > source->downsampled_bytes) {
        release_downsampled(source);
        source->downsampled = backend->allocate(backend, bytes);
        source->downsampled_bytes = bytes;
    }
    if (!source->downsampled)
        return kz_fail(error, "no memory for the window's picture: %s", backend->failure);
    const kz_grid *grid = &source->world->grid;
    kz_downsample pass = kz_samples_pass(samples, &source->maps[map],
                                         kz_run_plane(source->run, source->run_maps[map]),
                                         kz_shape_of(grid->rows, grid->cols, false).pitch);
    pass.samples = source->downsampled;
    backend->downsample(backend, &pass);
    backend->download(backend, samples->values, bytes, source->downsampled, bytes, bytes, 1);
    return kz_backend_is_sound(backend, error);
}

static bool downsample_layer(kz_live_source *source, int map, kz_samples *samples,
                             kz_error *error) {
    kz_samples *kept = &source->layer;
    if (map != source->layer_shown || !kz_span_equal(kept->down, samples->down) ||
        !kz_span_equal(kept->across, samples->across)) {
        if (!kz_samples_resize(kept, samples->down, samples->across, error))
            return false;
        kz_plane plane = {layer_of(source, map)->values, KZ_FLOAT32};
        kz_downsample pass =
            kz_samples_pass(kept, &source->maps[map], plane, source->world->grid.cols);
        kz_downsample_on_host(&pass, omp_get_max_threads());
        source->layer_shown = map;
    }
    memcpy(samples->values, kept->values, kz_samples_count(kept) * sizeof(float));
    return true;
}

static bool read_cell(kz_live_source *source, kz_frame *frame, kz_error *error) {
    frame->reading_count = 0;
    if (frame->selection.row == KZ_NO_CELL)
        return true;
    size_t cols = (size_t)source->world->grid.cols;
    size_t row = (size_t)frame->selection.row, col = (size_t)frame->selection.col;
    char *line = kz_allocate(cols, sizeof(float), error);
    bool ok = line;
    for (int map = 0; ok && map < source->scene.map_count; map++) {
        if (!kz_frame_wants_reading(frame, map))
            continue;
        kz_type type = source->maps[map].type;
        void *cell = line + col * kz_type_size(type);
        if (layer_of(source, map))
            cell = layer_of(source, map)->values + row * cols + col;
        else
            ok = kz_run_read(source->run, source->run_maps[map], (int)row, 1, line, error);
        kz_frame_add_reading(frame, map, type, cell);
    }
    free(line);
    return ok;
}

bool kz_live_source_fill(kz_live_source *source, kz_frame *frame, kz_error *error) {
    const kz_selection *selection = &frame->selection;
    const kz_layer *layer = layer_of(source, selection->map);
    frame->range = layer ? (kz_range){layer->min, layer->max} : KZ_EMPTY_RANGE;
    return kz_samples_resize(&frame->samples, selection->down, selection->across, error) &&
           (layer ? downsample_layer : downsample_run_map)(source, selection->map, &frame->samples,
                                                           error) &&
           read_cell(source, frame, error);
}
