/* Sums a population's stages into its abundance, and measures both. */
#pragma once

#include "kernels/model/population/measure.h"

/* Gives the stage's total. */
KZ_RULE uint64_t kz_count_stage(const kz_measure *measure, int stage, size_t cell,
                                uint32_t abundance[KZ_LANES], uint32_t outside[KZ_LANES]) {
    const kz_census *census = &measure->census;
    uint32_t counts[KZ_LANES];
    uint64_t total = 0;
    kz_load_living(census->stages[stage], cell, counts, outside);
    KZ_EACH_LANE (lane)
        total += counts[lane];
    if (census->analysed >> stage & 1)
        kz_add_saturating(abundance, counts, measure->counts.type, census->alarms);
    return total;
}

/* `row` and `col` count from the tile's corner. */
KZ_RULE void kz_record_abundance(const kz_measure *measure, size_t cell, int row, int col,
                                 const uint32_t abundance[KZ_LANES],
                                 const uint32_t outside[KZ_LANES], kz_tally *tally) {
    kz_store_living(measure->counts, cell, abundance, outside);
    if (!measure->sums || !kz_any(abundance))
        return;
    kz_tally_lanes(tally, abundance, row, col);
    kz_note_arrivals(measure->arrival, cell, abundance, measure->step);
}
