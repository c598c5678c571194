/* Treatments that multiply the rates of the cells that they have reached, for some steps. */
#pragma once

#include "kernels/model/management/cover.h"
#include "kernels/model/population/responses.h"

/* One treatment's maps: the last update that it acts in, and the share that it covered. */
typedef struct {
    uint32_t *until;
    float *shares;
} kz_scaled_cells;

KZ_RULE void kz_mark_scaled(kz_scaled_cells scaled, uint32_t until, const kz_cover *cover,
                            size_t cell, const uint32_t chosen[KZ_LANES]) {
    float shares[KZ_LANES];
    kz_load_field(cover->where, cell, shares);
    KZ_EACH_LANE (lane)
        if (chosen[lane]) {
            scaled.until[cell + lane] = until;
            scaled.shares[cell + lane] = fminf(shares[lane], 1.0F);
        }
}

typedef struct {
    kz_rate_maps rate;
    kz_scaled_cells cells;
    float factor;
} kz_scaling;

KZ_RULE void kz_scale_rate(const kz_scaling *scaling, uint32_t step, size_t cell) {
    uint32_t acts[KZ_LANES];
    float factors[KZ_LANES] = {0};
    KZ_READ_LANES(kz_lanes32, scaling->cells.until + cell, acts);
    KZ_EACH_LANE (lane)
        acts[lane] = step <= acts[lane];
    if (kz_any(acts))
        kz_load_floats(scaling->cells.shares, cell, factors);
    else if (scaling->rate.from == scaling->rate.to)
        return;
    KZ_EACH_LANE (lane)
        factors[lane] =
            acts[lane] ? fmaf(factors[lane], scaling->factor, 1.0F - factors[lane]) : 1.0F;
    kz_multiply_rate(scaling->rate, cell, factors);
}
