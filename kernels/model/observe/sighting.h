/* What an observer would have seen, and the sums behind its summary statistics. */
#pragma once

#include "kernels/model/core/maths.h"
#include "kernels/model/population/population_state.h"

typedef struct {
    uint8_t *seen;   /* a padded plane, raised to 1 where anyone is found */
    uint32_t stages; /* a bit for each that can be found */
    kz_field detect;
    int entry;
    uint32_t *counted;       /* optional: a padded plane, which gets how many */
    const uint32_t *centres; /* optional: a padded plane of the cell that is raised for each */
} kz_sighting;

/* Always by Philox, so that observing leaves a cell's own generator as it was. */
KZ_RARE uint32_t kz_draw_found(const kz_random *random, const kz_sighting *sighting, size_t cell,
                               uint32_t count) {
    kz_random by_counter = *random;
    by_counter.xorwow = NULL;
    kz_stream stream =
        kz_stream_of(&by_counter, cell, kz_purpose(KZ_DRAW_OBSERVE, sighting->entry));
    kz_chance chance = kz_chance_at(sighting->detect, cell);
    return kz_binomial(&stream, count, chance.yes, chance.no);
}

KZ_RULE void kz_sight(const kz_population_state *population, const kz_sighting *sighting,
                      size_t cell) {
    uint32_t visible[KZ_LANES] = {0};
    for (int stage = 0; stage < population->stage_count; stage++) {
        if (!(sighting->stages >> stage & 1))
            continue;
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        KZ_EACH_LANE (lane)
            visible[lane] += kz_least(counts[lane], UINT32_MAX - visible[lane]);
    }
    if (!kz_any(visible))
        return;
    bool certain = kz_is_certain(sighting->detect);
    KZ_EACH_LANE_WITH (lane, visible) {
        uint32_t found = visible[lane];
        if (!certain)
            found = kz_draw_found(&population->random, sighting, cell + lane, found);
        if (!found)
            continue;
        kz_set_flag(sighting->seen +
                    (sighting->centres ? sighting->centres[cell + lane] : cell + lane));
        if (sighting->counted)
            sighting->counted[cell + lane] = found;
    }
}

/* What is known of a cell before any run. All is 0 where nobody surveyed. */
typedef struct __attribute__((aligned(4))) {
    uint16_t distance;  /* from the baseline, in eighths of a cell; 0 within it */
    uint8_t remoteness; /* 1 + 16 log2(1 + that distance in cells) */
    uint8_t habitat;
} kz_cell_covariates;

/* Over the surveyed cells that were seen. All but the first leave the baseline out. */
typedef enum {
    KZ_SUM_BASELINE,
    KZ_SUM_CELLS,
    KZ_SUM_DISTANCE,
    KZ_SUM_REMOTENESS,
    KZ_SUM_ROW,
    KZ_SUM_COL,
    KZ_SUM_HABITAT,
    KZ_SUM_NEIGHBOURS, /* of the four, that were surveyed and seen too */
    /* With counts. These take the baseline in, but for the second. */
    KZ_SUM_COUNT,
    KZ_SUM_NEW_COUNT,
    KZ_SUM_COUNT_REMOTENESS,
    KZ_SUM_LOG_COUNT,
    KZ_SUM_LOG_COUNT_SQUARED,
    KZ_STATISTIC_SUMS,
} kz_statistic_sum;

enum { KZ_LOG_COUNT_BITS = 6 };

/* About log2 of a count above 0, with that many bits after the point: a float's leading bits. */
KZ_RULE uint32_t kz_log_count(uint32_t count) {
    return (kz_bits_of_float((float)count) - kz_bits_of_float(1.0F)) >> (23 - KZ_LOG_COUNT_BITS);
}

typedef struct {
    const uint8_t *seen;
    const kz_cell_covariates *covariates;
    uint64_t *sums;          /* KZ_STATISTIC_SUMS, added to */
    const uint32_t *counted; /* optional */
} kz_statistics_pass;

KZ_RULE uint32_t kz_is_recorded(const kz_statistics_pass *statistics_pass, size_t cell) {
    return statistics_pass->seen[cell] && statistics_pass->covariates[cell].remoteness;
}

KZ_RULE void kz_sum_statistics(const kz_statistics_pass *statistics_pass, const kz_shape *shape,
                               int row, int col) {
    size_t first = kz_cell(shape, row, col);
    uint32_t seen[KZ_LANES];
    kz_plane plane = {(void *)statistics_pass->seen, KZ_UINT8};
    kz_load_counts(plane, first, seen);
    if (!kz_any(seen))
        return;
    uint64_t sums[KZ_STATISTIC_SUMS] = {0};
    KZ_EACH_LANE_WITH (lane, seen) {
        size_t cell = first + lane;
        kz_cell_covariates covariates = statistics_pass->covariates[cell];
        sums[KZ_SUM_BASELINE] += covariates.remoteness && !covariates.distance;
        if (statistics_pass->counted && covariates.remoteness) {
            uint64_t count = statistics_pass->counted[cell];
            uint64_t log_count = kz_log_count((uint32_t)count);
            sums[KZ_SUM_COUNT] += count;
            sums[KZ_SUM_NEW_COUNT] += covariates.distance ? count : 0;
            sums[KZ_SUM_COUNT_REMOTENESS] += count * (covariates.remoteness - 1U);
            sums[KZ_SUM_LOG_COUNT] += log_count;
            sums[KZ_SUM_LOG_COUNT_SQUARED] += log_count * log_count;
        }
        if (!covariates.distance)
            continue;
        sums[KZ_SUM_CELLS]++;
        sums[KZ_SUM_DISTANCE] += covariates.distance;
        sums[KZ_SUM_REMOTENESS] += covariates.remoteness;
        sums[KZ_SUM_ROW] += (uint64_t)row;
        sums[KZ_SUM_COL] += (uint64_t)col + lane;
        sums[KZ_SUM_HABITAT] += covariates.habitat;
        sums[KZ_SUM_NEIGHBOURS] +=
            (col + (int)lane > 0 ? kz_is_recorded(statistics_pass, cell - 1) : 0) +
            (col + (int)lane + 1 < shape->cols ? kz_is_recorded(statistics_pass, cell + 1) : 0) +
            (row > 0 ? kz_is_recorded(statistics_pass, cell - shape->pitch) : 0) +
            (row + 1 < shape->rows ? kz_is_recorded(statistics_pass, cell + shape->pitch) : 0);
    }
    KZ_UNROLL
    for (int sum = 0; sum < KZ_STATISTIC_SUMS; sum++)
        if (sum < KZ_SUM_COUNT || statistics_pass->counted)
            kz_add64(statistics_pass->sums + sum, sums[sum]);
}
