#include "engine/occupied_cells.h"

#include "engine/run_internals.h"

#include <stdlib.h>

/* On fewer tiles, a further wait for their flags costs more than it saves. */
enum { FEW_TILES = 16, STRIP_CELLS = 1 << 20 };

/* The bounds of the live tiles. It has no rows if there are none. */
static bool find_window(kz_run *run, kz_raster_window *window, kz_error *error) {
    const kz_shape *shape = &run->state.shape;
    size_t tiles = (size_t)kz_tile_count(shape);
    *window = (kz_raster_window){0, 0, shape->rows, shape->cols};
    if (tiles <= FEW_TILES)
        return true;
    uint8_t *live = kz_allocate(tiles, 1, error);
    if (!live)
        return false;
    run->backend->download(run->backend, live, tiles, kz_state_memory(&run->state, KZ_STATE_LIVE),
                           tiles, tiles, 1);
    int top = shape->rows;
    int left = shape->cols;
    int bottom = 0;
    int right = 0;
    for (int i = 0; i < (int)tiles; i++) {
        if (!live[i])
            continue;
        kz_tile tile = kz_tile_at(shape, i / kz_tiles_across(shape), i % kz_tiles_across(shape));
        top = tile.row < top ? tile.row : top;
        left = tile.col < left ? tile.col : left;
        bottom = (int)fmin(tile.row + KZ_TILE_ROWS, shape->rows);
        right = (int)fmax(right, fmin(tile.col + KZ_TILE_COLS, shape->cols));
    }
    free(live);
    *window = right > left ? (kz_raster_window){top, left, bottom - top, right - left}
                           : (kz_raster_window){0, 0, 0, 1};
    return true;
}

static void add_strip(kz_run *run, kz_plane plane, kz_raster_window strip, void *scratch,
                      uint32_t *sums) {
    size_t size = kz_type_size(plane.type);
    const kz_shape *shape = &run->state.shape;
    run->backend->download(run->backend, scratch, strip.cols * size,
                           (const char *)plane.cells + kz_cell(shape, strip.row, strip.col) * size,
                           shape->pitch * size, strip.cols * size, (size_t)strip.rows);
    uint32_t outside = kz_outside(plane.type);
    for (size_t i = 0; i < (size_t)strip.rows * strip.cols; i++) {
        uint32_t count = kz_count_at((kz_plane){scratch, plane.type}, i);
        sums[i] += count == outside ? 0 : kz_least(count, ~sums[i]);
    }
}

static bool each_cell(kz_run *run, const kz_plane *planes, int count, kz_cell_visitor *visit,
                      void *self, kz_error *error) {
    kz_raster_window window;
    if (!find_window(run, &window, error))
        return false;
    int rows = (int)fmin((double)STRIP_CELLS / window.cols + 1, window.rows);
    size_t room = (size_t)rows * window.cols;
    uint32_t *sums = kz_allocate(2 * room, sizeof *sums, error);
    bool ok = sums;
    for (int first = 0; ok && first < window.rows; first += rows) {
        kz_raster_window strip = {window.row + first, window.col,
                                  (int)fmin(rows, window.rows - first), window.cols};
        memset(sums, 0, room * sizeof *sums);
        for (int i = 0; i < count; i++)
            add_strip(run, planes[i], strip, sums + room, sums);
        ok = kz_backend_is_sound(run->backend, error);
        for (size_t i = 0; ok && i < (size_t)strip.rows * strip.cols; i++)
            ok = !sums[i] || visit(self,
                                   (strip.row + i / strip.cols) * run->state.shape.cols +
                                       strip.col + i % strip.cols,
                                   sums[i], error);
    }
    free(sums);
    return ok;
}

bool kz_each_occupied_cell(kz_run *run, uint32_t stages, kz_cell_visitor *visit, void *self,
                           kz_error *error) {
    kz_plane planes[KZ_MAX_STAGES];
    int count = 0;
    for (int stage = 0; stage < run->population->stage_count; stage++)
        if (stages >> stage & 1)
            planes[count++] = kz_state_plane(&run->state, KZ_STATE_COUNTS + stage);
    return each_cell(run, planes, count, visit, self, error);
}

bool kz_each_found_cell(kz_run *run, kz_cell_visitor *visit, void *self, kz_error *error) {
    kz_plane found = kz_state_plane(&run->state, KZ_STATE_FOUND);
    return each_cell(run, &found, 1, visit, self, error);
}
