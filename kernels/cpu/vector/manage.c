/* A management pass on one tile, compiled once for each instruction set like tile_passes.c. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector/tile.h"
#include "kernels/model/management/management_pass.h"

static void flush_bins(const kz_totals *totals, const uint32_t *bins) {
    for (uint32_t first = 0; first < KZ_BINS; first += KZ_BINS_A_GROUP) {
        uint64_t group = 0;
        for (uint32_t bin = first; bin < first + KZ_BINS_A_GROUP; bin++)
            group += bins[bin];
        for (uint32_t bin = first; group && bin < first + KZ_BINS_A_GROUP; bin++)
            if (bins[bin])
                kz_add64(totals->bins + bin, bins[bin]);
        if (totals->groups)
            kz_add64(totals->groups + first / KZ_BINS_A_GROUP, group);
    }
}

void KZ_MANAGE_TILE(const kz_management_pass *pass, kz_tile tile) {
    uint32_t bins[KZ_BINS];
    if (pass->totals.bins)
        memset(bins, 0, sizeof bins);
    kz_partial_sums partial = {.bins = bins};
    for (int row = tile.row; row < tile.row + rows_of(&pass->extent, tile); row++)
        for (int col = tile.col; col < tile.col + cols_of(&pass->extent, tile); col += KZ_LANES)
            kz_manage_lanes(pass, pass->kind, row, col, &partial);
    for (int i = 0; i < KZ_SUMS; i++)
        kz_add64(pass->totals.sums[i], partial.sums[i]);
    if (pass->totals.bins)
        flush_bins(&pass->totals, bins);
}
