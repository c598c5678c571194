#include "viz/camera.h"

#include "engine/store.h"
#include "ensemble/description.h"
#include "kernels/cpu/downsample.h"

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

bool kz_camera_open(kz_camera *camera, const kz_scenario *scenario, const kz_world *world,
                    kz_backend *backend, kz_run *run, kz_error *error) {
    *camera = (kz_camera){.world = world, .backend = backend, .run = run, .layer_shown = -1};
    camera->maps =
        kz_allocate(KZ_MAP_COUNT + (size_t)world->layer_count, sizeof *camera->maps, error);
    if (!camera->maps || !kz_describe_run(&camera->header, scenario, world, backend, error))
        return false;
    int count = 0;
    for (kz_map map = 0; map < KZ_MAP_COUNT; map++)
        if (kz_describe_map(&camera->maps[count], scenario, run, map))
            camera->run_maps[count++] = map;
    camera->run_map_count = count;
    for (int i = 0; i < world->layer_count; i++)
        camera->maps[count++] = kz_describe_layer(scenario->layers[i].name);
    camera->scene = (kz_scene){&camera->header, camera->maps, count, scenario->analysis.levels,
                               find_habitat(scenario, world)};
    return true;
}

static void release_shrunk(kz_camera *camera) {
    if (camera->shrunk)
        camera->backend->release(camera->backend, camera->shrunk, camera->shrunk_bytes);
}

void kz_camera_free(kz_camera *camera) {
    release_shrunk(camera);
    kz_samples_free(&camera->layer);
    kz_result_header_free(&camera->header);
    free(camera->maps);
}

/* NULL for a map of the run. */
static const kz_layer *layer_of(const kz_camera *camera, int map) {
    return map < camera->run_map_count ? NULL : &camera->world->layers[map - camera->run_map_count];
}

/* Each fills `samples`, which has the spans and the room. */

static bool downsample_run_map(kz_camera *camera, int map, kz_samples *samples, kz_error *error) {
    kz_backend *backend = camera->backend;
    size_t bytes = kz_samples_count(samples) * sizeof(float);
    if (bytes > camera->shrunk_bytes) {
        release_shrunk(camera);
        camera->shrunk = backend->allocate(backend, bytes);
        camera->shrunk_bytes = bytes;
    }
    if (!camera->shrunk)
        return kz_fail(error, "no memory for the window's picture: %s", backend->failure);
    const kz_grid *grid = &camera->world->grid;
    kz_downsample pass = kz_samples_pass(samples, &camera->maps[map],
                                         kz_run_plane(camera->run, camera->run_maps[map]),
                                         kz_shape_of(grid->rows, grid->cols, false).pitch);
    pass.samples = camera->shrunk;
    backend->downsample(backend, &pass);
    backend->download(backend, samples->values, bytes, camera->shrunk, bytes, bytes, 1);
    return kz_backend_is_sound(backend, error);
}

static bool downsample_layer(kz_camera *camera, int map, kz_samples *samples, kz_error *error) {
    kz_samples *kept = &camera->layer;
    if (map != camera->layer_shown || !kz_span_equal(kept->down, samples->down) ||
        !kz_span_equal(kept->across, samples->across)) {
        if (!kz_samples_resize(kept, samples->down, samples->across, error))
            return false;
        kz_plane plane = {layer_of(camera, map)->values, KZ_FLOAT32};
        kz_downsample pass =
            kz_samples_pass(kept, &camera->maps[map], plane, camera->world->grid.cols);
        kz_downsample_on_host(&pass, omp_get_max_threads());
        camera->layer_shown = map;
    }
    memcpy(samples->values, kept->values, kz_samples_count(kept) * sizeof(float));
    return true;
}

static bool read_cell(kz_camera *camera, kz_frame *frame, kz_error *error) {
    frame->reading_count = 0;
    if (frame->subject.row == KZ_NO_CELL)
        return true;
    size_t cols = (size_t)camera->world->grid.cols;
    size_t row = (size_t)frame->subject.row, col = (size_t)frame->subject.col;
    char *line = kz_allocate(cols, sizeof(float), error);
    bool ok = line;
    for (int map = 0; ok && map < camera->scene.map_count; map++) {
        if (!kz_frame_wants_reading(frame, map))
            continue;
        kz_type type = camera->maps[map].type;
        void *cell = line + col * kz_type_size(type);
        if (layer_of(camera, map))
            cell = layer_of(camera, map)->values + row * cols + col;
        else
            ok = kz_run_read(camera->run, camera->run_maps[map], (int)row, 1, line, error);
        kz_frame_add_reading(frame, map, type, cell);
    }
    free(line);
    return ok;
}

bool kz_camera_shoot(kz_camera *camera, kz_frame *frame, kz_error *error) {
    const kz_subject *subject = &frame->subject;
    const kz_layer *layer = layer_of(camera, subject->map);
    frame->range = layer ? (kz_range){layer->min, layer->max} : KZ_EMPTY_RANGE;
    return kz_samples_resize(&frame->samples, subject->down, subject->across, error) &&
           (layer ? downsample_layer : downsample_run_map)(camera, subject->map, &frame->samples,
                                                           error) &&
           read_cell(camera, frame, error);
}
