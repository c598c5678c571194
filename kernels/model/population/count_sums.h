/* Sums over the counts of several stages or populations, cell by cell. */
#pragma once

#include "kernels/model/population/population_state.h"

typedef struct {
    struct {
        kz_plane counts;
        kz_field weight;
    } at[KZ_STAGE_SLOTS];
    int count;
} kz_terms;

KZ_LARGE_RULE void kz_add_weighted(const kz_terms *terms, size_t cell, float sums[KZ_LANES]) {
    for (int i = 0; i < terms->count; i++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        float weights[KZ_LANES];
        kz_load_living(terms->at[i].counts, cell, counts, outside);
        kz_load_field(terms->at[i].weight, cell, weights);
        KZ_EACH_LANE (lane)
            sums[lane] = fmaf((float)counts[lane], weights[lane], sums[lane]);
    }
}

typedef struct {
    kz_terms terms;
    kz_plane to;
    float even;    /* for a map of floats: what each sum starts at */
    bool adds;     /* or it starts at what the map holds */
    bool per_host; /* that map is then divided by the cell's living hosts */
} kz_count_sum;

KZ_LARGE_RULE void kz_sum_weighted(const kz_habitat *habitat, const kz_count_sum *sum,
                                   size_t cell) {
    float sums[KZ_LANES];
    KZ_EACH_LANE (lane)
        sums[lane] = sum->even;
    if (sum->adds)
        kz_load_floats((const float *)sum->to.cells, cell, sums);
    kz_add_weighted(&sum->terms, cell, sums);
    if (sum->per_host) {
        uint32_t hosts[KZ_LANES];
        kz_load_living_hosts(habitat, cell, hosts);
        KZ_EACH_LANE (lane)
            sums[lane] /= hosts[lane] ? (float)hosts[lane] : 0x1p-60F;
    }
    kz_store_floats((float *)sum->to.cells, cell, sums);
}

/* Into a map of counts, with no weights. */
KZ_LARGE_RULE void kz_sum_counts(const kz_count_sum *sum, size_t cell, kz_alarms *alarms) {
    uint32_t sums[KZ_LANES] = {0};
    uint32_t outside[KZ_LANES] = {0};
    for (int i = 0; i < sum->terms.count; i++) {
        uint32_t counts[KZ_LANES];
        kz_load_living(sum->terms.at[i].counts, cell, counts, outside);
        kz_add_saturating(sums, counts, sum->to.type, alarms);
    }
    kz_store_living(sum->to, cell, sums, outside);
}
