/* Rates that respond to the counts at the start of an update. Each rule writes a map of a rate, so
 * that the passes which use it need not know. */
#pragma once

#include "kernels/model/population/count_sums.h"
#include "kernels/model/population/produce.h"

/* What `per` makes of a chance v: v ^ periods, or for an event 1 - (1 - v) ^ periods. */
typedef struct {
    float periods; /* 0 without `per` */
    bool of_event;
} kz_period_rule;

KZ_RULE float kz_chance_of_event(float value, float periods) {
    return value < 1.0F ? kz_any_of(-periods * kz_log1pf(-value)).yes : 1.0F;
}

/* The factor that turns a quantity with the value `usual` into one with `value`. */
KZ_LARGE_RULE void kz_ratios_of(kz_period_rule per, const float usual[KZ_LANES],
                                float values[KZ_LANES]) {
    if (per.of_event) {
        KZ_EACH_LANE (lane)
            values[lane] = usual[lane] > 0x1p-100F
                               ? kz_chance_of_event(values[lane], per.periods) /
                                     kz_chance_of_event(usual[lane], per.periods)
                               : 1.0F;
        return;
    }
    KZ_EACH_LANE (lane)
        values[lane] = usual[lane] > 0x1p-100F ? values[lane] / usual[lane] : 1.0F;
    if (per.periods > 0.0F)
        KZ_EACH_LANE (lane)
            values[lane] =
                values[lane] > 0x1p-100F ? kz_expf(per.periods * kz_logf(values[lane])) : 0.0F;
}

/* A rate's map, or NULL for 1, and where it goes once it is multiplied. They may be the same. */
typedef struct {
    const float *from;
    float *to;
} kz_rate_maps;

KZ_RULE void kz_load_rate(kz_rate_maps maps, size_t cell, float values[KZ_LANES]) {
    kz_field field = {maps.from, 1.0F, 0.0F};
    kz_load_field(field, cell, values);
}

KZ_RULE void kz_multiply_rate(kz_rate_maps maps, size_t cell, const float factors[KZ_LANES]) {
    float values[KZ_LANES];
    kz_load_rate(maps, cell, values);
    KZ_EACH_LANE (lane)
        values[lane] *= factors[lane];
    kz_store_floats(maps.to, cell, values);
}

enum { KZ_CURVE_SLOTS = 32 };

typedef struct {
    kz_rate_maps rate;
    const float *density;
    float x[KZ_CURVE_SLOTS], y[KZ_CURVE_SLOTS];
    float slopes[KZ_CURVE_SLOTS]; /* from each point on */
    int points;
    float peak;
    kz_period_rule per;
} kz_density_curve;

KZ_LARGE_RULE void kz_follow_density(const kz_density_curve *curve, size_t cell) {
    float density[KZ_LANES];
    float values[KZ_LANES];
    float peaks[KZ_LANES];
    kz_load_floats(curve->density, cell, density);
    KZ_EACH_LANE (lane) {
        values[lane] = curve->y[0];
        peaks[lane] = curve->peak;
    }
    for (int i = 0; i < curve->points; i++)
        KZ_EACH_LANE (lane) {
            float value = fmaf(density[lane] - curve->x[i], curve->slopes[i], curve->y[i]);
            value = value > 0.0F ? value : 0.0F;
            values[lane] = density[lane] >= curve->x[i] ? value : values[lane];
        }
    kz_ratios_of(curve->per, peaks, values);
    kz_multiply_rate(curve->rate, cell, values);
}

typedef struct {
    kz_rate_maps rate; /* a fecundity */
    kz_crowding crowding;
} kz_source_crowding;

KZ_LARGE_RULE void kz_crowd_parents(const kz_habitat *habitat, const kz_source_crowding *source,
                                    size_t cell) {
    float crowd[KZ_LANES];
    float values[KZ_LANES];
    kz_load_floats(source->crowding.crowd, cell, crowd);
    kz_load_rate(source->rate, cell, values);
    kz_crowd(habitat, &source->crowding, cell, crowd, values);
    kz_store_floats(source->rate.to, cell, values);
}

/* How a population meets another in a cell. Both sums have their weights in them. */
typedef struct {
    kz_rate_maps rate;
    kz_terms own, others;
    float allee;
    float handling, aggregation; /* of an attack; the second is 0 if attacks fall at random */
} kz_encounter;

/* The share of matings that are fertile: N / (N + P + allee). */
KZ_LARGE_RULE void kz_mate(const kz_encounter *encounter, size_t cell) {
    float own[KZ_LANES] = {0};
    float others[KZ_LANES] = {0};
    kz_add_weighted(&encounter->own, cell, own);
    kz_add_weighted(&encounter->others, cell, others);
    KZ_EACH_LANE (lane)
        own[lane] =
            own[lane] > 0.0F ? kz_allee_factor(own[lane], others[lane] + encounter->allee) : 0.0F;
    kz_multiply_rate(encounter->rate, cell, own);
}

/* Writes each victim's hazard: it escapes with the chance exp(-hazard). */
KZ_LARGE_RULE void kz_search_for_victims(const kz_encounter *encounter, size_t cell) {
    float hazards[KZ_LANES] = {0};
    kz_add_weighted(&encounter->others, cell, hazards);
    if (encounter->handling > 0.0F) {
        float met[KZ_LANES] = {0};
        kz_add_weighted(&encounter->own, cell, met);
        KZ_EACH_LANE (lane)
            hazards[lane] /= fmaf(encounter->handling, met[lane], 1.0F);
    }
    if (encounter->aggregation > 0.0F)
        KZ_EACH_LANE (lane)
            hazards[lane] =
                encounter->aggregation * kz_log1pf(hazards[lane] / encounter->aggregation);
    kz_store_floats(encounter->rate.to, cell, hazards);
}
