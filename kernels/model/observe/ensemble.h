/* Adds one replicate to the integer sums behind an ensemble's maps. */
#pragma once

#include "kernels/model/core/atomics.h"
#include "kernels/model/observe/arrival_tally.h"

/* Padded planes of sums, one after another, in 32 bits where those are enough. */
typedef struct {
    void *sums; /* NULL if they could only ever be 0 */
    bool is_64_bit;
} kz_counter;

typedef enum {
    KZ_COUNT_OCCUPIED,
    KZ_COUNT_ABUNDANCE,
    KZ_COUNT_SQUARES, /* of abundance: their low 32 bits, and then the rest */
    KZ_COUNT_SQUARES_HIGH,
    KZ_COUNT_ARRIVALS,      /* the words of a tally; those above have a plane for each snapshot */
    KZ_COUNT_ARRIVAL_STEPS, /* one plane */
    KZ_COUNT_SEEN,          /* a plane for each observation */
    KZ_COUNT_NEW_CELLS,     /* no plane, but a number for each replicate and observation */
    KZ_COUNTERS,
} kz_counter_kind;

/* On the CPU, no two passes at once may add to the same snapshot, or both add arrivals. */
typedef struct {
    kz_counter counters[KZ_COUNTERS];
    kz_plane from; /* counts, or else a map of arrival, which is signed */
    int snapshot;  /* of the counts */
    bool sighted;  /* the counts are what the observation `snapshot` saw */
    /* Optional: the sum gets the number of sighted cells that are 1 in this padded plane, and one
     * more, which tells a count of none from no count. */
    const uint8_t *scored;
    uint64_t *new_cells;
    int replicate;
    kz_arrival_tally tally;
} kz_contribution;

KZ_RULE void kz_count_one(kz_counter counter, size_t cell, uint32_t value) {
#ifdef __CUDACC__
    /* One launch may hold the passes of many replicates. */
    if (counter.is_64_bit)
        kz_add64((uint64_t *)counter.sums + cell, value);
    else if (value)
        kz_add32((uint32_t *)counter.sums + cell, value);
#else
    if (counter.is_64_bit)
        ((uint64_t *)counter.sums)[cell] += value;
    else
        ((uint32_t *)counter.sums)[cell] += value;
#endif
}

KZ_RULE void kz_count_lanes(kz_counter counter, size_t cell, const uint32_t values[KZ_LANES]) {
    if (!counter.sums)
        return;
    KZ_EACH_LANE (lane)
        kz_count_one(counter, cell + lane, values[lane]);
}

KZ_RULE void kz_count_new_cells(const kz_contribution *add, size_t cell,
                                const uint32_t seen[KZ_LANES]) {
    uint32_t count = cell == 0;
    KZ_EACH_LANE (lane)
        count += seen[lane] && add->scored[cell + lane];
    kz_add64(add->new_cells, count);
}

KZ_RULE void kz_contribute_counts(const kz_contribution *add, size_t plane_cells, size_t cell) {
    uint32_t counts[KZ_LANES];
    uint32_t values[KZ_LANES];
    kz_load_living(add->from, cell, counts, values);
    if (add->new_cells && (cell == 0 || kz_any(counts)))
        kz_count_new_cells(add, cell, counts);
    if (!kz_any(counts))
        return;
    cell += (size_t)add->snapshot * plane_cells;
    kz_count_lanes(add->counters[add->sighted ? KZ_COUNT_SEEN : KZ_COUNT_ABUNDANCE], cell, counts);
    if (add->sighted)
        return;
    KZ_EACH_LANE (lane)
        values[lane] = counts[lane] > 0;
    kz_count_lanes(add->counters[KZ_COUNT_OCCUPIED], cell, values);
    KZ_EACH_LANE (lane)
        values[lane] = counts[lane] * counts[lane];
    kz_count_lanes(add->counters[KZ_COUNT_SQUARES], cell, values);
    if (add->from.type != KZ_UINT32)
        return;
    KZ_EACH_LANE (lane)
        values[lane] = (uint32_t)((uint64_t)counts[lane] * counts[lane] >> 32);
    kz_count_lanes(add->counters[KZ_COUNT_SQUARES_HIGH], cell, values);
}

KZ_RULE void kz_contribute_arrivals(const kz_contribution *add, size_t plane_cells, size_t cell) {
    for (size_t at = cell; at < cell + KZ_LANES; at++) {
        int step = add->from.type == KZ_INT16 ? ((const int16_t *)add->from.cells)[at]
                                              : ((const int32_t *)add->from.cells)[at];
        if (step < 0)
            continue;
        size_t plane = 0;
        uint32_t entry = kz_arrival_entry(&add->tally, add->replicate, step, &plane);
        kz_count_one(add->counters[KZ_COUNT_ARRIVALS], plane * plane_cells + at, entry);
        kz_count_one(add->counters[KZ_COUNT_ARRIVAL_STEPS], at, (uint32_t)step);
    }
}

KZ_RULE void kz_contribute(const kz_contribution *add, const kz_shape *shape, size_t cell) {
    if (add->from.type == KZ_INT16 || add->from.type == KZ_INT32)
        kz_contribute_arrivals(add, kz_padded_cells(shape), cell);
    else
        kz_contribute_counts(add, kz_padded_cells(shape), cell);
}
