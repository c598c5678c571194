#include "stats/case_groups.h"

#include <stdlib.h>

enum { BINS_PER_UNIT = 20, BIN_BITS = 10, FIRST_ROOM = 1024 };

_Static_assert(KZ_MAX_TERMS <= 64 / BIN_BITS, "the bins of all terms fit in one word");

static uint64_t bin_of(const double *terms) {
    uint64_t bin = 0;
    for (int i = 0; i < KZ_MAX_TERMS; i++)
        bin = bin << BIN_BITS | (uint32_t)(terms[i] * BINS_PER_UNIT + (1 << 20)) % (1 << BIN_BITS);
    return bin;
}

/* The bin's slot, or the empty one where it belongs. */
static uint32_t *slot_of(const kz_case_groups *all, uint64_t bin) {
    size_t last = 2 * all->room - 1;
    size_t slot = ((bin ^ bin >> 32) * 0x9e3779b97f4a7c15u >> 32) & last;
    while (all->slots[slot] && all->bins[all->slots[slot] - 1] != bin)
        slot = (slot + 1) & last;
    return &all->slots[slot];
}

static bool grow(kz_case_groups *all, kz_error *error) {
    kz_case_groups wider = {.count = all->count, .room = all->room ? 2 * all->room : FIRST_ROOM};
    wider.groups = kz_allocate(wider.room, sizeof *wider.groups, error);
    wider.bins = kz_allocate(wider.room, sizeof *wider.bins, error);
    wider.slots = kz_allocate(2 * wider.room, sizeof *wider.slots, error);
    if (!wider.groups || !wider.bins || !wider.slots) {
        kz_case_groups_free(&wider);
        return false;
    }
    for (size_t i = 0; i < all->count; i++) {
        wider.groups[i] = all->groups[i];
        wider.bins[i] = all->bins[i];
        *slot_of(&wider, all->bins[i]) = (uint32_t)i + 1;
    }
    kz_case_groups narrower = *all;
    *all = wider;
    kz_case_groups_free(&narrower);
    return true;
}

bool kz_case_groups_add(kz_case_groups *all, const double *terms, bool happened, kz_error *error) {
    if (all->count == all->room && !grow(all, error))
        return false;
    uint64_t bin = bin_of(terms);
    uint32_t *slot = slot_of(all, bin);
    if (!*slot) {
        all->bins[all->count] = bin;
        *slot = (uint32_t)++all->count;
    }
    kz_case_group *group = &all->groups[*slot - 1];
    for (int i = 0; i < KZ_MAX_TERMS; i++)
        group->terms[i] += terms[i];
    group->cases++;
    group->events += happened;
    return true;
}

void kz_case_groups_finish(kz_case_groups *all) {
    for (size_t group = 0; group < all->count; group++)
        for (int i = 0; i < KZ_MAX_TERMS; i++)
            all->groups[group].terms[i] /= all->groups[group].cases;
}

void kz_case_groups_free(kz_case_groups *all) {
    free(all->groups);
    free(all->bins);
    free(all->slots);
}
