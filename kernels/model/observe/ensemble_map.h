/* Turns an ensemble's sums into one of the maps of its result. */
#pragma once

#include "kernels/model/core/maths.h"
#include "kernels/model/observe/ensemble.h"

typedef enum {
    KZ_ENSEMBLE_PROBABILITY,
    KZ_ENSEMBLE_MEAN,
    KZ_ENSEMBLE_VARIANCE,
    KZ_ENSEMBLE_ARRIVAL_MEAN,
    KZ_ENSEMBLE_ARRIVAL_QUANTILE,
} kz_ensemble_statistic;

typedef struct {
    kz_ensemble_statistic statistic;
    kz_counter counters[KZ_COUNTERS];
    int snapshot, replicates;
    kz_arrival_tally tally;
    const uint8_t *inside; /* NULL if every cell is */
    /* Gets the bits of floats. For arrivals, it comes with what a kz_arrival_search found. */
    uint32_t *map;
} kz_ensemble_map;

KZ_RULE uint64_t kz_sum_at(kz_counter counter, size_t cell) {
    if (!counter.sums)
        return 0;
    return counter.is_64_bit ? ((const uint64_t *)counter.sums)[cell]
                             : ((const uint32_t *)counter.sums)[cell];
}

KZ_RARE float kz_ensemble_variance(const kz_counter *counters, size_t cell, uint64_t replicates) {
    uint64_t total = kz_sum_at(counters[KZ_COUNT_ABUNDANCE], cell);
    kz_uint128 squares = kz_sum_at(counters[KZ_COUNT_SQUARES], cell) +
                         ((kz_uint128)kz_sum_at(counters[KZ_COUNT_SQUARES_HIGH], cell) << 32);
    kz_uint128 spread = squares * replicates - (kz_uint128)total * total;
    return (float)((double)spread / ((double)replicates * (double)replicates));
}

KZ_RULE float kz_ensemble_value(const kz_ensemble_map *pass, size_t plane_cells, size_t cell) {
    if (pass->statistic == KZ_ENSEMBLE_ARRIVAL_QUANTILE) {
        int bin = (int)pass->map[cell];
        return bin < pass->tally.bins ? (float)kz_arrival_step(&pass->tally, bin) : -1.0F;
    }
    if (pass->statistic == KZ_ENSEMBLE_ARRIVAL_MEAN) {
        uint64_t steps = kz_sum_at(pass->counters[KZ_COUNT_ARRIVAL_STEPS], cell);
        return pass->map[cell] ? (float)((double)steps / pass->map[cell]) : -1.0F;
    }
    cell += (size_t)pass->snapshot * plane_cells;
    uint64_t sum = kz_sum_at(pass->counters[KZ_COUNT_OCCUPIED], cell);
    if (!sum)
        return 0.0F;
    if (pass->statistic == KZ_ENSEMBLE_VARIANCE)
        return kz_ensemble_variance(pass->counters, cell, (uint64_t)pass->replicates);
    if (pass->statistic == KZ_ENSEMBLE_MEAN)
        sum = kz_sum_at(pass->counters[KZ_COUNT_ABUNDANCE], cell);
    return (float)((double)sum / pass->replicates);
}

KZ_RULE void kz_make_ensemble_map(const kz_ensemble_map *pass, size_t plane_cells, size_t cell) {
    for (size_t at = cell; at < cell + KZ_LANES; at++)
        pass->map[at] = kz_bits_of_float(
            !pass->inside || pass->inside[at] ? kz_ensemble_value(pass, plane_cells, at) : NAN);
}
