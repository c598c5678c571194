/* When the replicates of an ensemble reached each cell, kept finely enough for quantiles. */
#pragma once

#include "kernels/model/core/lanes.h"

/* Steps fall in bins. A cell has small fields, packed into planes of 32-bit words: either a count
 * of replicates for each bin or, where that is smaller, a list with each replicate's bin. No field
 * carries into the next, so the words of several ranks can be added. */
typedef struct {
    int steps;
    int tolerance; /* step 0 has a bin of its own, and the others 2 x this + 1 steps each */
    int every;     /* if not 0, the bins are the snapshots instead, as in checkpoints of 0.1.0 */
    int bins;
    bool listed; /* a field holds `bins` less the bin, or 0 for never */
    int fields, bits;
} kz_arrival_tally;

/* Snapshots are `every` steps apart, and the last step is one too. Ties go to the later. */
KZ_SHARED int kz_nearest_snapshot(int step, int every, int steps) {
    int before = step / every;
    int since = step - before * every;
    int until = every - since < steps - step ? every - since : steps - step;
    return before + (since > 0 && since >= until);
}

KZ_SHARED int kz_arrival_bin(const kz_arrival_tally *tally, int step) {
    return tally->every ? kz_nearest_snapshot(step, tally->every, tally->steps)
                        : (step + 2 * tally->tolerance) / (2 * tally->tolerance + 1);
}

/* The step in the middle of a bin. */
KZ_RULE int kz_arrival_step(const kz_arrival_tally *tally, int bin) {
    int64_t step = tally->every ? (int64_t)bin * tally->every
                                : (int64_t)bin * (2 * tally->tolerance + 1) - tally->tolerance;
    return step < 0 ? 0 : step > tally->steps ? tally->steps : (int)step;
}

KZ_SHARED int kz_fields_a_word(const kz_arrival_tally *tally) {
    return 32 / tally->bits;
}

KZ_SHARED int kz_arrival_planes(const kz_arrival_tally *tally) {
    return (tally->fields + kz_fields_a_word(tally) - 1) / kz_fields_a_word(tally);
}

/* Gives what an arrival adds to a word, and that word's plane. */
KZ_RULE uint32_t kz_arrival_entry(const kz_arrival_tally *tally, int replicate, int step,
                                  size_t *plane) {
    int bin = kz_arrival_bin(tally, step);
    int field = tally->listed ? replicate : bin;
    *plane = (size_t)(field / kz_fields_a_word(tally));
    return (uint32_t)(tally->listed ? tally->bins - bin : 1)
           << field % kz_fields_a_word(tally) * tally->bits;
}

/* Finds the bin in which each cell gets its `rank`-th replicate, counted from 1, or `bins` if it
 * never does. With a rank of 0, finds how many replicates arrive at all. */
typedef struct {
    kz_arrival_tally tally;
    const uint32_t *words;
    uint32_t rank;
    uint32_t *found;
} kz_arrival_search;

/* Goes through a cell's fields. In a list, `arrived` counts those of at least `least`. Otherwise it
 * is their sum, and `passed` counts the bins by whose end that is still below the rank. */
KZ_RULE void kz_scan_arrivals(const kz_arrival_search *search, size_t plane_cells, size_t cell,
                              const uint32_t least[KZ_LANES], uint32_t arrived[KZ_LANES],
                              uint32_t passed[KZ_LANES]) {
    const kz_arrival_tally tally = search->tally;
    const uint32_t rank = search->rank;
    const uint32_t mask = UINT32_MAX >> (32 - tally.bits);
    KZ_EACH_LANE (lane)
        arrived[lane] = passed[lane] = 0;
    for (int field = 0; field < tally.fields; cell += plane_cells) {
        uint32_t words[KZ_LANES];
        KZ_READ_LANES(kz_lanes32, search->words + cell, words);
        for (int shift = 0; shift + tally.bits <= 32 && field < tally.fields;
             shift += tally.bits, field++) {
            if (tally.listed) {
                KZ_EACH_LANE (lane)
                    arrived[lane] += (words[lane] >> shift & mask) >= least[lane];
                continue;
            }
            KZ_EACH_LANE (lane) {
                arrived[lane] += words[lane] >> shift & mask;
                passed[lane] += arrived[lane] < rank;
            }
        }
    }
}

KZ_RULE void kz_search_arrivals(const kz_arrival_search *search, size_t plane_cells, size_t cell) {
    uint32_t least[KZ_LANES];
    uint32_t arrived[KZ_LANES];
    uint32_t passed[KZ_LANES];
    KZ_EACH_LANE (lane)
        least[lane] = 1;
    kz_scan_arrivals(search, plane_cells, cell, least, arrived, passed);
    if (!search->rank || !search->tally.listed) {
        KZ_WRITE_LANES(kz_lanes32, search->found + cell,
                       search->rank ? passed[lane] : arrived[lane]);
        return;
    }
    /* The greatest value that `rank` fields reach is found bit by bit. */
    uint32_t value[KZ_LANES] = {0};
    for (int bit = kz_any(arrived) ? search->tally.bits : 0; bit-- > 0;) {
        KZ_EACH_LANE (lane)
            least[lane] = value[lane] | 1U << bit;
        kz_scan_arrivals(search, plane_cells, cell, least, arrived, passed);
        KZ_EACH_LANE (lane)
            value[lane] = arrived[lane] >= search->rank ? least[lane] : value[lane];
    }
    KZ_WRITE_LANES(kz_lanes32, search->found + cell, (uint32_t)search->tally.bins - value[lane]);
}
