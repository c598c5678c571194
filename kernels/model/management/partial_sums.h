/* What a management pass adds up. A thread keeps a few sums, and a block or tile keeps bins, so
 * that no cell needs an atomic on the map's memory. */
#pragma once

#include "kernels/model/core/atomics.h"

enum { KZ_SUMS = 3, KZ_BIN_BITS = 11, KZ_BINS = 1 << KZ_BIN_BITS, KZ_BINS_A_GROUP = 32 };

/* Where the partial sums are added together. What a pass does not sum is NULL. */
typedef struct {
    uint64_t *sums[KZ_SUMS];
    uint64_t *bins;
    uint64_t *groups; /* optional: the bins again, KZ_BINS_A_GROUP to each */
} kz_totals;

typedef struct {
    uint64_t sums[KZ_SUMS];
    uint32_t *bins;
} kz_partial_sums;

KZ_RULE void kz_add_to_totals(const kz_totals *totals, uint32_t bin, uint64_t weight) {
    kz_add64(totals->bins + bin, weight);
    if (totals->groups)
        kz_add64(totals->groups + bin / KZ_BINS_A_GROUP, weight);
}

KZ_RULE void kz_add_to_bin(const kz_totals *totals, const kz_partial_sums *partial, uint32_t bin,
                           uint32_t weight) {
#ifdef __CUDACC__
    uint32_t before = kz_add32(partial->bins + bin, weight);
#else
    uint32_t before = partial->bins[bin];
    partial->bins[bin] = before + weight;
#endif
    if (before + weight < before)
        kz_add_to_totals(totals, bin, (uint64_t)1 << 32);
}

/* For weights that would overflow a bin every few cells. A block has KZ_BINS more for the high
 * words. */
KZ_RULE void kz_add_to_wide_bin(const kz_totals *totals, const kz_partial_sums *partial,
                                uint32_t bin, uint64_t weight) {
#ifdef __CUDACC__
    uint32_t before = kz_add32(partial->bins + bin, (uint32_t)weight);
    uint32_t high = (uint32_t)((before + weight) >> 32);
    if (high)
        kz_add32(partial->bins + KZ_BINS + bin, high);
#else
    kz_add_to_bin(totals, partial, bin, (uint32_t)weight);
    kz_add_to_totals(totals, bin, weight >> 32 << 32);
#endif
}
