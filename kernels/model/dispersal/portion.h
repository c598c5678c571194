/* Where shares or winds change, a step's travellers set out in portions, each by a plan of its own.
 * A pass before each portion collects what the last one has left, and picks the next. The two
 * scratch maps are empty before the first portion, and after the pass that closes the last. */
#pragma once

#include "kernels/model/dispersal/travel.h"
#include "kernels/model/population/produce.h"

/* The shares of the groups of entries that have set out. */
typedef struct {
    kz_field maps[KZ_JUMP_SLOTS];
    int map_count;
    double left; /* by those that have no map */
} kz_earlier_shares;

typedef struct {
    kz_field share; /* of its group */
    bool takes_rest;
    float weight, earlier_weight; /* within that: its own, and that of those before it */
    kz_earlier_shares earlier;
    bool closes; /* there is no next one */
    void *scratch[2];

    /* Of propagules. */
    kz_parents parents;
    float *pressure;
    const float *factors; /* optional: what treatments leave of them */

    /* Of movers. */
    int stage;
    bool may_stay; /* a move may leave some where they were */
} kz_portion;

KZ_RULE void kz_load_share_left(const kz_earlier_shares *earlier, size_t cell,
                                float left[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        left[lane] = (float)earlier->left;
    for (int i = 0; i < earlier->map_count; i++) {
        float share[KZ_LANES];
        kz_load_field(earlier->maps[i], cell, share);
        KZ_EACH_LANE (lane)
            left[lane] = left[lane] > share[lane] ? left[lane] - share[lane] : 0.0F;
    }
}

/* The first scratch map has the portion's output, and the second the pressure of the earlier ones.
 * A share may be stale where nobody lives. */
KZ_LARGE_RULE void kz_portion_propagules(const kz_portion *portion, size_t cell) {
    float *earlier = (float *)portion->scratch[1];
    float output[KZ_LANES] = {0};
    float pressure[KZ_LANES];
    float sums[KZ_LANES];
    kz_load_floats(portion->pressure, cell, pressure);
    kz_load_floats(earlier, cell, sums);
    KZ_EACH_LANE (lane)
        sums[lane] += pressure[lane];
    kz_store_floats(portion->closes ? portion->pressure : earlier, cell, sums);
    kz_store_floats(portion->closes ? earlier : portion->pressure, cell, output);
    if (!portion->closes) {
        float share[KZ_LANES];
        if (portion->takes_rest)
            kz_load_share_left(&portion->earlier, cell, share);
        else
            kz_load_field(portion->share, cell, share);
        if (portion->factors) {
            kz_load_floats(portion->factors, cell, output);
            KZ_EACH_LANE (lane)
                share[lane] *= output[lane];
        }
        kz_load_output(&portion->parents, cell, output);
        KZ_EACH_LANE (lane)
            output[lane] =
                output[lane] > 0.0F ? output[lane] * share[lane] * portion->weight : 0.0F;
    }
    kz_store_floats((float *)portion->scratch[0], cell, output);
}

/* For one whom no earlier portion took. */
KZ_RULE void kz_load_chances_to_leave(const kz_portion *portion, size_t cell, kz_chances *chances) {
    float share[KZ_LANES];
    float left[KZ_LANES];
    kz_load_field(portion->share, cell, share);
    kz_load_share_left(&portion->earlier, cell, left);
    KZ_EACH_LANE (lane) {
        float yes = share[lane] * portion->weight;
        float all = fmaf(-portion->earlier_weight, share[lane], left[lane]);
        all = all > yes ? all : yes;
        chances->yes[lane] = yes > 0.0F ? yes / all : 0.0F;
        chances->no[lane] = yes > 0.0F ? (all - yes) / all : 1.0F;
    }
}

/* The first scratch map has the portion's movers, who all leave. Those whom a move puts back wait
 * in the second, so that they get no other chance. */
KZ_LARGE_RULE void kz_portion_movers(const kz_population_state *population,
                                     const kz_portion *portion, size_t cell) {
    kz_plane plane = population->stages[portion->stage].counts;
    kz_plane movers = {portion->scratch[0], KZ_UINT32};
    kz_plane stopped = {portion->scratch[1], KZ_UINT32};
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    uint32_t leaving[KZ_LANES] = {0};
    const uint32_t none[KZ_LANES] = {0};
    kz_load_living(plane, cell, counts, outside);
    if (portion->may_stay) {
        uint32_t latest[KZ_LANES];
        uint32_t all[KZ_LANES];
        kz_load_counts(movers, cell, latest);
        kz_load_counts(stopped, cell, all);
        KZ_EACH_LANE (lane) {
            all[lane] += latest[lane];
            counts[lane] += portion->closes ? all[lane] : 0;
        }
        kz_store_living(stopped, cell, portion->closes ? none : all, none);
    } else if (!kz_any(counts)) {
        return;
    }
    if (!portion->closes) {
        kz_chances chances;
        kz_load_chances_to_leave(portion, cell, &chances);
        /* These are the draws that the move would use for who leaves. */
        kz_binomials(&population->random, cell, kz_purpose(KZ_DRAW_MOVE, portion->stage), counts,
                     &chances, leaving);
        KZ_EACH_LANE (lane)
            counts[lane] -= leaving[lane];
    }
    kz_store_living(movers, cell, leaving, none);
    kz_store_living(plane, cell, counts, outside);
}
