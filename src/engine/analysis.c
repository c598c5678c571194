#include "engine/analysis.h"

#include "engine/arena.h"
#include "kernels/model/cell_pass.h"
#include "kernels/model/observe/window.h"

#include <stdlib.h>

struct kz_analyser {
    kz_arena arena;
    kz_window window;
    kz_derive levels;
};

size_t kz_analyser_bytes(const kz_analysis *analysis, const kz_shape *shape, bool maps) {
    size_t map_cells = maps ? kz_padded_cells(shape) : 0;
    size_t bytes = analysis->levels.count > 0 ? map_cells : 0;
    if (analysis->window > 0)
        bytes +=
            kz_window_scratch_bytes(shape, analysis->window / 2) + map_cells * 2 * sizeof(float);
    return bytes;
}

static bool prepare_windows(kz_analyser *analyser, bool maps, kz_error *error) {
    kz_arena *arena = &analyser->arena;
    kz_window *window = &analyser->window;
    size_t map_bytes = kz_padded_cells(&window->shape) * sizeof(float);
    window->scratch =
        kz_arena_allocate(arena, kz_window_scratch_bytes(&window->shape, window->reach), error);
    return window->scratch &&
           (!maps || ((window->mean = kz_arena_allocate(arena, map_bytes, error)) &&
                      (window->variance = kz_arena_allocate(arena, map_bytes, error))));
}

static bool prepare_levels(kz_analyser *analyser, kz_numbers levels, kz_error *error) {
    kz_derive *derive = &analyser->levels;
    derive->level_count = (int)levels.count;
    derive->levels =
        kz_arena_upload(&analyser->arena, levels.values, levels.count * sizeof(double), error);
    derive->to.type = KZ_UINT8;
    return derive->levels &&
           (derive->to.cells = kz_arena_allocate(&analyser->arena,
                                                 kz_padded_cells(&analyser->window.shape), error));
}

kz_analyser *kz_analyser_create(kz_backend *backend, const kz_analysis *analysis,
                                const kz_shape *shape, bool maps, kz_error *error) {
    kz_analyser *analyser = kz_allocate(1, sizeof *analyser, error);
    if (!analyser)
        return NULL;
    analyser->arena.backend = backend;
    analyser->window = (kz_window){.shape = *shape, .reach = analysis->window / 2};
    if ((analysis->window == 0 || prepare_windows(analyser, maps, error)) &&
        (!maps || analysis->levels.count == 0 || prepare_levels(analyser, analysis->levels, error)))
        return analyser;
    kz_analyser_free(analyser);
    return NULL;
}

void kz_analyser_free(kz_analyser *analyser) {
    if (analyser)
        kz_arena_release(&analyser->arena);
    free(analyser);
}

kz_window_maps kz_analyse_windows(kz_analyser *analyser, kz_plane counts, float *maxima) {
    kz_window window = analyser->window;
    window.counts = counts;
    window.maxima = maxima;
    analyser->arena.backend->window(analyser->arena.backend, &window);
    return (kz_window_maps){{window.mean, KZ_FLOAT32}, {window.variance, KZ_FLOAT32}};
}

void kz_analyse_window_maxima(kz_analyser *analyser, kz_plane counts, const uint8_t *live,
                              float *maxima) {
    kz_window window = analyser->window;
    window.counts = counts;
    window.maxima = maxima;
    window.live = live;
    window.mean = window.variance = NULL;
    analyser->arena.backend->window(analyser->arena.backend, &window);
}

kz_plane kz_analyse_levels(kz_analyser *analyser, kz_plane counts) {
    kz_cell_pass pass = {
        .kind = KZ_PASS_LEVELS, .extent = analyser->window.shape, .with.derive = analyser->levels};
    pass.with.derive.from = counts;
    analyser->arena.backend->each_cell(analyser->arena.backend, &pass);
    return analyser->levels.to;
}
