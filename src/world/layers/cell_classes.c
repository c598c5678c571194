#include "world/layers/cell_classes.h"

#include "base/vectorised.h"
#include "world/layers/coarse_cells.h"

#include <math.h>
#include <stdlib.h>

enum { PARALLEL_CELLS = 1 << 17, FIRST_BITS_DROPPED = 13, NOT_DATED = -1 };

/* A cell's key is a hash of its class, and in the last bits how far it lies from the middle. */
enum { OFFSET_BITS = 12 };
static const uint64_t OFFSETS = (1U << OFFSET_BITS) - 1;

typedef struct kz_cell_trait {
    int layer, quarter;
    bool coarse, is_survival;
    const float *values;
    float *sums; /* which are the values, if it has dates */
    float weight, most;
} trait;

/* Its key is 0 if it is free. */
typedef struct kz_class_slot {
    uint64_t key;
    size_t index;
} slot;

static size_t length_of(const kz_cell_classes *self, const trait *of) {
    return of->coarse ? self->world->coarse->count : kz_grid_cells(&self->world->grid);
}

static trait *find_trait(kz_cell_classes *self, trait wanted, kz_error *error) {
    for (trait *at = self->traits; at < self->traits + self->trait_count; at++)
        if (at->layer == wanted.layer && at->quarter == wanted.quarter &&
            at->coarse == wanted.coarse)
            return at;
    trait *more = realloc(self->traits, ((size_t)self->trait_count + 1) * sizeof *more);
    if (!more) {
        kz_error_set(error, KZ_FAILED, "out of memory");
        return NULL;
    }
    self->traits = more;
    if (wanted.quarter != NOT_DATED && !(wanted.values = wanted.sums = kz_allocate(
                                             length_of(self, &wanted), sizeof(float), error)))
        return NULL;
    more[self->trait_count] = wanted;
    return &more[self->trait_count++];
}

static void add_date(trait *to, const float *map, size_t length, float weight) {
    float most = 0;
#pragma omp parallel for simd reduction(max : most) if (parallel : length > PARALLEL_CELLS)
    for (size_t i = 0; i < length; i++) {
        to->sums[i] += map[i] > 0 ? weight * map[i] : 0;
        most = to->sums[i] > most ? to->sums[i] : most;
    }
    to->most = most;
    to->weight += weight;
}

bool kz_classes_note(kz_cell_classes *classes, const kz_step_product *step,
                     const float *const *maps, double when, bool is_survival, kz_error *error) {
    for (int i = 0; i < step->product.term_count; i++) {
        int layer = step->product.terms[i].layer;
        trait wanted = {layer, .coarse = step->coarse_terms >> i & 1};
        if (step->keys[i])
            wanted.quarter = wanted.coarse ? (int)(4 * when) : 0;
        else
            wanted = (trait){layer, NOT_DATED, .values = maps[i], .weight = 1,
                             .most = classes->world->layers[layer].max};
        trait *found = find_trait(classes, wanted, error);
        if (!found)
            return false;
        found->is_survival |= is_survival;
        /* Uneven weights tell apart the same values in another order. */
        if (found->sums)
            add_date(found, maps[i], length_of(classes, found), (float)exp(when / 4));
    }
    return true;
}

/* Drops the last bits of each value, or of its odds. 0 stays apart from all else. */
KZ_VECTORISED
static void mix_trait(const trait *of, int dropped, size_t first, size_t count,
                      uint64_t *restrict keys) {
    float least = of->most / 32;
    float top = of->is_survival ? fmaxf(of->most, of->weight) * (1 + 0x1p-9F) : of->most * 8;
    const float *values = of->values + first;
    for (size_t i = 0; i < count; i++) {
        float odds = (values[i] + least) / (top - values[i]);
        uint32_t bits = 0;
        memcpy(&bits, &odds, sizeof bits);
        uint64_t hash = (keys[i] >> OFFSET_BITS ^ (values[i] > 0 ? (bits >> dropped) + 1 : 0)) *
                        0x9E3779B97F4A7C15U;
        int offset = (int)((uint64_t)bits << 8 >> dropped & UINT8_MAX) - 128;
        keys[i] = ((hash ^ hash << 32) & ~OFFSETS) | ((keys[i] + (uint64_t)abs(offset)) & OFFSETS);
    }
}

/* The first rounding is of all traits, and the later ones take turns. */
static void mix_traits(const kz_cell_classes *self, bool coarse, size_t first, size_t count,
                       uint64_t *keys) {
    for (int i = 0; i < self->trait_count; i++) {
        int dropped = self->roundings
                          ? FIRST_BITS_DROPPED + (self->roundings - 1 + i) / self->trait_count
                          : 0;
        if (self->traits[i].coarse == coarse)
            mix_trait(&self->traits[i], dropped < 31 ? dropped : 31, first, count, keys);
    }
}

/* 0 for an outside cell. */
static void find_keys(const kz_cell_classes *self, size_t first, size_t count, uint64_t *keys) {
    const kz_world *world = self->world;
    for (size_t i = 0; i < count; i++)
        keys[i] =
            world->coarse ? self->coarse_keys[kz_count_at(world->coarse->of_cell, first + i)] : 0;
    mix_traits(self, false, first, count, keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = !world->inside || world->inside[first + i] ? keys[i] | (OFFSETS + 1) : 0;
        __builtin_prefetch(&self->slots[keys[i] >> (64 - self->slot_bits)]);
    }
}

static slot *slot_of(const kz_cell_classes *self, uint64_t key) {
    size_t at = key >> (64 - self->slot_bits);
    while (self->slots[at].key && (self->slots[at].key ^ key) > OFFSETS)
        at = (at + 1) & (((size_t)1 << self->slot_bits) - 1);
    return &self->slots[at];
}

static void sort_run(kz_cell_classes *self, size_t first, size_t count) {
    uint64_t keys[KZ_CLASS_RUN];
    find_keys(self, first, count, keys);
    for (size_t i = 0; i < count; i++) {
        slot *place = slot_of(self, keys[i]);
        if (!keys[i] || (place->key && place->key <= keys[i]))
            continue;
        *place = (slot){keys[i], place->key ? place->index : self->count++};
        self->typical[place->index] = first + i;
    }
}

/* Cells that were alike stay so, and so one cell of each class can stand for the rest. */
static void sort_again(kz_cell_classes *self) {
    const kz_coarse_cells *coarse = self->world->coarse;
    for (size_t i = 0; coarse && i < coarse->count; i++)
        self->coarse_keys[i] = 0;
    mix_traits(self, true, 0, coarse ? coarse->count : 0, self->coarse_keys);
    memset(self->slots, 0, sizeof *self->slots << self->slot_bits);
    size_t count = self->count;
    self->count = 0;
    for (size_t i = 0; i < count; i++)
        sort_run(self, self->typical[i], 1);
}

bool kz_classes_sort(kz_cell_classes *classes, size_t most, kz_error *error) {
    const kz_world *world = classes->world;
    size_t cells = kz_grid_cells(&world->grid);
    size_t room = most + KZ_CLASS_RUN < cells ? most + KZ_CLASS_RUN : cells;
    classes->slot_bits = 64 - __builtin_clzll(2 * room);
    if (!(classes->typical = kz_allocate(room, sizeof *classes->typical, error)) ||
        !(classes->slots = kz_allocate((size_t)1 << classes->slot_bits, sizeof(slot), error)) ||
        (world->coarse &&
         !(classes->coarse_keys = kz_allocate(world->coarse->count, sizeof(uint64_t), error))))
        return false;
    sort_again(classes);
    for (size_t first = 0; first < cells; first += KZ_CLASS_RUN) {
        sort_run(classes, first, cells - first < KZ_CLASS_RUN ? cells - first : KZ_CLASS_RUN);
        for (; classes->count > most; sort_again(classes))
            if (++classes->roundings > (32 - FIRST_BITS_DROPPED) * classes->trait_count)
                return kz_refuse(error,
                                 "its layers are 0 in over %zu combinations. Use fewer layers, or "
                                 "longer steps",
                                 most);
    }
    return true;
}

void kz_classes_look_up(const kz_cell_classes *classes, const double *of_class, size_t first,
                        size_t count, double *values) {
    uint64_t keys[KZ_CLASS_RUN];
    find_keys(classes, first, count, keys);
    for (size_t i = 0; i < count; i++)
        values[i] = keys[i] ? of_class[slot_of(classes, keys[i])->index] : 0;
}

void kz_classes_free(kz_cell_classes *classes) {
    for (int i = 0; i < classes->trait_count; i++)
        free(classes->traits[i].sums);
    free(classes->traits);
    free(classes->typical);
    free(classes->coarse_keys);
    free(classes->slots);
}
