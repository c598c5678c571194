/* The expansion pass. It only streams memory, so it goes along whole rows of neighbouring tiles. */
#include "kernels/cpu/cpu.h"
#include "kernels/model/core/expansion.h"

static void expand_tiles(const kz_expansion *pass, int down, int first, int end) {
    const kz_expansion own = *pass; /* which no store can then change */
    int end_row = (down + 1) * KZ_TILE_ROWS;
    int end_col = end * KZ_TILE_COLS;
    for (int row = down * KZ_TILE_ROWS; row < end_row && row < own.shape.rows; row++)
        for (int col = first * KZ_TILE_COLS; col < end_col && col < own.shape.pitch;
             col += KZ_LANES)
            kz_expand(&own, row, col);
    if (own.done)
        memset(own.done + kz_tile_at(&own.shape, down, first).index, 1, (size_t)(end - first));
}

void kz_cpu_expand(kz_backend *backend, const kz_expansion *pass) {
    const kz_shape *shape = &pass->shape;
    if (backend->failure[0])
        return;
#pragma omp parallel for schedule(dynamic) num_threads(kz_cpu_threads(backend, shape))
    for (int down = 0; down < kz_tiles_down(shape); down++)
        for (int first = 0, end = 0; first < kz_tiles_across(shape); first = ++end) {
            while (end < kz_tiles_across(shape) &&
                   kz_is_to_expand(pass, kz_tile_at(shape, down, end)))
                end++;
            if (end > first)
                expand_tiles(pass, down, first, end);
        }
}
