#include "engine/occupied_cells.h"

#include "engine/run_internals.h"

#include <stdlib.h>

/* On fewer tiles, a further wait for their flags costs more than it saves. */
enum { FEW_TILES = 16, STRIP_CELLS = 1 << 20 };

/* The caller frees them. */
static uint8_t *fetch_live_tiles(kz_run *run, kz_error *error) {
    size_t tiles = (size_t)kz_tile_count(&run->state.shape);
    uint8_t *live = kz_allocate(tiles, 1, error);
    if (live && tiles <= FEW_TILES)
        memset(live, 1, tiles);
    else if (live)
        run->backend->download(run->backend, live, tiles,
                               kz_state_memory(&run->state, KZ_STATE_LIVE), tiles, tiles, 1);
    return live;
}

/* The bounds of the live tiles in the next rows of tiles that have any, from the row of cells
 * `top`. It has no rows after the last. */
static kz_raster_window next_strip(const kz_shape *shape, const uint8_t *live, int top) {
    int across = kz_tiles_across(shape);
    int bottom = top;
    int left = shape->cols;
    int right = 0;
    while (bottom < shape->rows && (int64_t)(bottom - top) * (right - left) < STRIP_CELLS) {
        bool any = false;
        for (int i = 0; i < across; i++)
            if (live[bottom / KZ_TILE_ROWS * across + i]) {
                any = true;
                left = (int)fmin(left, i * KZ_TILE_COLS);
                right = (int)fmax(right, fmin((i + 1) * KZ_TILE_COLS, shape->cols));
            }
        if (!any && bottom > top)
            break;
        bottom = (int)fmin(bottom + KZ_TILE_ROWS, shape->rows);
        top = any ? top : bottom;
    }
    return (kz_raster_window){top, left, bottom - top, right - left};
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

static bool each_cell_of_strip(kz_run *run, const kz_plane *planes, int count,
                               kz_raster_window strip, kz_cell_visitor *visit, void *self,
                               kz_error *error) {
    size_t cells = (size_t)strip.rows * strip.cols;
    uint32_t *sums = kz_allocate(2 * cells, sizeof *sums, error);
    for (int i = 0; sums && i < count; i++)
        add_strip(run, planes[i], strip, sums + cells, sums);
    bool ok = sums && kz_backend_is_sound(run->backend, error);
    for (size_t i = 0; ok && i < cells; i++)
        ok = !sums[i] || visit(self,
                               (strip.row + i / strip.cols) * run->state.shape.cols + strip.col +
                                   i % strip.cols,
                               sums[i], error);
    free(sums);
    return ok;
}

static bool each_cell(kz_run *run, const kz_plane *planes, int count, kz_cell_visitor *visit,
                      void *self, kz_error *error) {
    uint8_t *live = fetch_live_tiles(run, error);
    bool ok = live;
    for (kz_raster_window strip = {0};
         ok && (strip = next_strip(&run->state.shape, live, strip.row + strip.rows)).rows;)
        ok = each_cell_of_strip(run, planes, count, strip, visit, self, error);
    free(live);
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
