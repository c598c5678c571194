/* Whatever a back end skips, its propagule pressure has the bytes of the plain sum over all taps.
 */
#include "support/testing.h"

#include "kernels/model/population/update.h"
#include "support/sparse_maps.h"

#include <stdlib.h>

enum { CASES = 150, MOST_TAPS = (2 * (KZ_TILE_ROWS + KZ_TAP_MARGIN) + 1) * 2 * (KZ_TILE_ROWS + 4) };

/* An ellipse, so that its corners are zeros. */
static kz_stencil draw_stencil(sparse_map *map, float taps[MOST_TAPS]) {
    static const int reaches[] = {0, 2, 3, 4, 7, 7, 11, 16, 17, 32};
    int rows = reaches[draw_below(map, map->full ? 7 : 10)];
    int cols = reaches[draw_below(map, map->full ? 7 : 10)];
    kz_stencil stencil = {rows, cols, taps, (cols / 4 + 1) * 4, .mirrored = draw_below(map, 2)};
    memset(taps, 0, MOST_TAPS * sizeof *taps);
    for (int row = -rows; row <= rows; row++)
        for (int col = -cols; col <= cols; col++) {
            float tap = (float)(1 + draw_below(map, 999)) / 7000;
            if (hypot(row / (rows + 0.5), col / (cols + 0.5)) > 1)
                tap = 0;
            if (stencil.mirrored && col > 0)
                tap = taps[kz_tap_index(&stencil, row, -col)];
            taps[kz_tap_index(&stencil, row, col)] = tap;
        }
    kz_copy_taps(&stencil, taps);
    return stencil;
}

static float output_at(const kz_shape *shape, const float *output, int row, int col) {
    return kz_find_on_map(shape, &row, &col) ? output[kz_cell(shape, row, col)] : 0;
}

static float plain_sum(const kz_stencil *stencil, const kz_shape *shape, const float *output,
                       int row, int col) {
    float sum = 0;
    for (int down = -stencil->reach_rows; down <= stencil->reach_rows; down++)
        for (int across = -stencil->reach_cols;
             across <= (stencil->mirrored ? 0 : stencil->reach_cols); across++) {
            float sent = output_at(shape, output, row + down, col + across);
            if (stencil->mirrored && across < 0)
                sent += output_at(shape, output, row + down, col - across);
            if (sent > 0)
                sum = fmaf(stencil->taps[kz_tap_index(stencil, down, across)], sent, sum);
        }
    return sum;
}

/* Marks the cells that a sender reaches, so that the plain sum need not be taken everywhere. */
static void mark_reached(const kz_stencil *stencil, const kz_shape *shape, int row, int col,
                         bool *reached) {
    for (int down = -stencil->reach_rows; down <= stencil->reach_rows; down++)
        for (int across = -stencil->reach_cols; across <= stencil->reach_cols; across++) {
            int to[] = {row + down, col + across};
            if (kz_find_on_map(shape, &to[0], &to[1]))
                reached[kz_cell(shape, to[0], to[1])] = true;
        }
}

static void the_pressure_is_the_plain_sum(void **state) {
    static sparse_map map;
    static float taps[MOST_TAPS], rates[SPARSE_CELLS], output[SPARSE_CELLS], found[SPARSE_CELLS];
    static bool reached[SPARSE_CELLS];
    kz_backend *backend = *state;
    for (int number = 0; number < CASES; number++) {
        draw_sparse_map(&map, number);
        const kz_shape *shape = &map.shape;
        kz_stencil stencil = draw_stencil(&map, taps);
        kz_parents parents = {NULL, map.counts,
                              kz_field_of(1.3, draw_below(&map, 2) ? rates : NULL),
                              draw_below(&map, 4) ? 0 : 2.5F, NULL};
        parents.scales = draw_below(&map, 3) ? NULL : rates;
        memset(reached, 0, sizeof reached);
        for (size_t cell = 0; cell < kz_padded_cells(shape); cell++) {
            rates[cell] = (float)(1 + draw_below(&map, 99)) / 30;
            if ((output[cell] = kz_output_of(&parents, cell)) > 0)
                mark_reached(&stencil, shape, (int)(cell / shape->pitch),
                             (int)(cell % shape->pitch), reached);
        }
        sent_memory sent = {.backend = backend};
        kz_update pass = {KZ_UPDATE_PRESSURE, *shape, .stencil = stencil, .parents = parents};
        pass.stencil.taps = send_memory(&sent, taps, sizeof taps);
        pass.parents.counts.cells = send_memory(&sent, map.cells, sizeof map.cells);
        if (parents.fecundity.map)
            pass.parents.fecundity.map = send_memory(&sent, rates, sizeof rates);
        if (parents.scales)
            pass.parents.scales = send_memory(&sent, rates, sizeof rates);
        if (draw_below(&map, 4) == 0)
            pass.parents = (kz_parents){.output = send_memory(&sent, output, sizeof output)};
        pass.pressure = send_memory(&sent, NULL, sizeof found);
        pass.live_before = send_memory(&sent, map.live, sizeof map.live);
        pass.live_after = send_memory(&sent, NULL, sizeof map.live);
        backend->update(backend, &pass);
        backend->download(backend, found, 0, pass.pressure, 0, sizeof found, 1);
        release_sent(&sent);
        for (int row = 0; row < shape->rows; row++)
            for (int col = 0; col < shape->cols; col++) {
                size_t cell = kz_cell(shape, row, col);
                float expected = reached[cell] ? plain_sum(&stencil, shape, output, row, col) : 0;
                if (found[cell] != expected)
                    fail_msg("case %d has %a at %d, %d, not %a", number, found[cell], row, col,
                             expected);
            }
    }
}

int main(void) {
    return test_on_each_backend((struct CMUnitTest)cmocka_unit_test(the_pressure_is_the_plain_sum));
}
