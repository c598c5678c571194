/* What an observer would have seen, and the sums behind its summary statistics. */
#pragma once

#include "kernels/model/population/population_state.h"

typedef struct {
    uint8_t *seen;   /* a padded plane, raised to 1 where anyone is found */
    uint32_t stages; /* a bit for each that can be found */
    kz_field detect;
    int entry;
} kz_sighting;

/* Always by Philox, so that observing leaves a cell's own generator as it was. */
KZ_RARE bool kz_finds_any(const kz_random *random, const kz_sighting *sighting, size_t cell,
                          uint32_t count) {
    kz_random by_counter = *random;
    by_counter.xorwow = NULL;
    kz_stream stream =
        kz_stream_of(&by_counter, cell, kz_purpose(KZ_DRAW_OBSERVE, sighting->entry));
    kz_chance chance = kz_chance_at(sighting->detect, cell);
    return kz_binomial(&stream, count, chance.yes, chance.no) > 0;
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
    KZ_EACH_LANE (lane)
        if (visible[lane] &&
            (certain || kz_finds_any(&population->random, sighting, cell + lane, visible[lane])))
            sighting->seen[cell + lane] = 1;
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
    KZ_STATISTIC_SUMS,
} kz_statistic_sum;

typedef struct {
    const uint8_t *seen;
    const kz_cell_covariates *covariates;
    uint64_t *sums; /* KZ_STATISTIC_SUMS, added to */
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
    KZ_EACH_LANE (lane) {
        size_t cell = first + lane;
        if (!seen[lane])
            continue;
        kz_cell_covariates covariates = statistics_pass->covariates[cell];
        sums[KZ_SUM_BASELINE] += covariates.remoteness && !covariates.distance;
        if (!covariates.distance)
            continue;
        sums[KZ_SUM_CELLS]++;
        sums[KZ_SUM_DISTANCE] += covariates.distance;
        sums[KZ_SUM_REMOTENESS] += covariates.remoteness;
        sums[KZ_SUM_ROW] += (uint64_t)row;
        sums[KZ_SUM_COL] += (uint64_t)col + lane;
        sums[KZ_SUM_HABITAT] += covariates.habitat;
        sums[KZ_SUM_NEIGHBOURS] +=
            (col + lane > 0 ? kz_is_recorded(statistics_pass, cell - 1) : 0) +
            (col + lane + 1 < shape->cols ? kz_is_recorded(statistics_pass, cell + 1) : 0) +
            (row > 0 ? kz_is_recorded(statistics_pass, cell - shape->pitch) : 0) +
            (row + 1 < shape->rows ? kz_is_recorded(statistics_pass, cell + shape->pitch) : 0);
    }
    KZ_UNROLL
    for (int sum = 0; sum < KZ_STATISTIC_SUMS; sum++)
        kz_add64(statistics_pass->sums + sum, sums[sum]);
}
