/* Measures of the population: the occupied cells of each zone, and the value at stake. */
#pragma once

#include "kernels/model/management/intervention.h"

typedef struct {
    kz_plane abundance;
    kz_plane zones; /* each cell's bin */
} kz_zoning;

KZ_RULE void kz_count_by_zone(const kz_zoning *zoning, size_t cell, const kz_totals *totals,
                              const kz_partial_sums *partial) {
    uint32_t counts[KZ_LANES];
    uint32_t zones[KZ_LANES];
    kz_load_living(zoning->abundance, cell, counts, zones);
    if (!kz_any(counts))
        return;
    kz_load_counts(zoning->zones, cell, zones);
    uint32_t with_first = 0;
    uint32_t others = 0;
    KZ_EACH_LANE (lane) {
        with_first += (counts[lane] > 0) & (zones[lane] == zones[0]);
        counts[lane] = zones[lane] == zones[0] ? 0 : counts[lane];
        others |= counts[lane];
    }
    kz_add_to_bin(totals, partial, zones[0], with_first);
    if (others)
        KZ_EACH_LANE (lane)
            if (counts[lane])
                kz_add_to_bin(totals, partial, zones[lane], 1);
}

/* Values are summed as whole numbers, so that their order changes nothing. 60 bits hold every float
 * of one magnitude exactly, which is 37 binary exponents, and a pass sums one magnitude. That of 1
 * runs from about 1e-5 to 1e6. */
enum { KZ_MAGNITUDES = 7, KZ_EXPONENTS_A_MAGNITUDE = 37 };

KZ_SHARED uint32_t kz_magnitude_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 23 & 0xFF) / KZ_EXPONENTS_A_MAGNITUDE;
}

/* A float's last bit is worth 2 to the power of its exponent field less 150. */
KZ_SHARED int kz_fraction_bits(uint32_t magnitude) {
    return 150 - KZ_EXPONENTS_A_MAGNITUDE * (int)magnitude;
}

typedef struct {
    const float *values; /* NULL: 1 everywhere */
    uint32_t magnitude;
    double to_whole; /* 2 to the power of its kz_fraction_bits */
    uint32_t stages; /* a bit for each */
    bool by_occupancy;
    double worth;          /* of a whole 1, discounted */
    uint64_t *sums;        /* 0 before and after */
    const uint64_t *count; /* if given, the whole sum, which then takes no pass */
    double *impact;        /* added to */
} kz_valuation;

/* Adds up the sum as three digits of 32 bits, without their carries. */
KZ_RULE void kz_value_lanes(const kz_population_state *population, const kz_valuation *valuation,
                            size_t cell, kz_partial_sums *partial) {
    uint64_t present[KZ_LANES] = {0};
    bool any = false;
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        if (!(valuation->stages >> stage & 1))
            continue;
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        any |= kz_any(counts);
        KZ_EACH_LANE (lane)
            present[lane] += counts[lane];
    }
    if (!any)
        return;
    float values[KZ_LANES];
    kz_load_field(kz_field_of(1.0, valuation->values), cell, values);
    KZ_EACH_LANE (lane) {
        uint64_t count = valuation->by_occupancy ? present[lane] > 0 : present[lane];
        float part = kz_magnitude_of(values[lane]) == valuation->magnitude ? values[lane] : 0.0F;
        kz_uint128 value = (kz_uint128)count * (uint64_t)(part * valuation->to_whole);
        partial->sums[0] += (uint32_t)value;
        partial->sums[1] += (uint32_t)(value >> 32);
        partial->sums[2] += (uint64_t)(value >> 64);
    }
}

KZ_RULE void kz_close_valuation(const kz_valuation *valuation) {
    uint64_t *sums = valuation->sums;
    double whole = valuation->count ? (double)*valuation->count * valuation->to_whole
                                    : fma(fma((double)sums[2], 0x1p32, (double)sums[1]), 0x1p32,
                                          (double)sums[0]);
    *valuation->impact += whole * valuation->worth;
    for (int i = 0; i < KZ_SUMS; i++)
        sums[i] = 0;
}
