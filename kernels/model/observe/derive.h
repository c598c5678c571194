/* Maps made from a plane of counts, with the same cells outside. */
#pragma once

#include "kernels/model/population/habitat.h"
#include "kernels/model/population/measure.h"

typedef struct {
    kz_plane from, to;
    const double *levels;
    int level_count;
} kz_derive;

/* A map of no one, or of no arrival yet. `to` may be `from`. */
KZ_RULE void kz_derive_blank(const kz_derive *derive, size_t cell) {
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(derive->from, cell, counts, outside);
    if (derive->to.type == KZ_INT16) {
        KZ_EACH_LANE (lane)
            ((int16_t *)derive->to.cells)[cell + lane] = outside[lane] ? INT16_MIN : KZ_NOT_ARRIVED;
    } else if (derive->to.type == KZ_INT32) {
        KZ_EACH_LANE (lane)
            ((int32_t *)derive->to.cells)[cell + lane] = outside[lane] ? INT32_MIN : KZ_NOT_ARRIVED;
    } else {
        const uint32_t none[KZ_LANES] = {0};
        kz_store_living(derive->to, cell, none, outside);
    }
}

/* Without a map `from`, every cell gets 0, outside too. */
KZ_RULE void kz_derive_copy(const kz_derive *derive, size_t cell) {
    uint32_t counts[KZ_LANES] = {0};
    const uint32_t none[KZ_LANES] = {0};
    if (derive->from.cells)
        kz_load_counts(derive->from, cell, counts);
    kz_store_living(derive->to, cell, counts, none);
}

/* Takes back the arrivals of one step, in the map `to`. If there is a map `from`, also those of any
 * step where that is 0. */
KZ_RULE void kz_undo_arrivals(const kz_derive *derive, size_t cell, int step) {
    for (size_t at = cell; at < cell + KZ_LANES; at++) {
        bool is_narrow = derive->to.type == KZ_INT16;
        int first =
            is_narrow ? ((int16_t *)derive->to.cells)[at] : ((int32_t *)derive->to.cells)[at];
        if (first != step && !(first >= 0 && derive->from.cells && !kz_count_at(derive->from, at)))
            continue;
        if (is_narrow)
            ((int16_t *)derive->to.cells)[at] = KZ_NOT_ARRIVED;
        else
            ((int32_t *)derive->to.cells)[at] = KZ_NOT_ARRIVED;
    }
}

/* The index of the nearest level; ties go down. */
KZ_RULE uint32_t kz_nearest_level(const double *levels, int count, double value) {
    int first = 0;
    for (int last = count - 1; first < last;) {
        int middle = (first + last) / 2;
        if (value - levels[middle] <= levels[middle + 1] - value)
            last = middle;
        else
            first = middle + 1;
    }
    return (uint32_t)first;
}

KZ_RULE void kz_derive_levels(const kz_derive *derive, size_t cell) {
    uint32_t values[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(derive->from, cell, values, outside);
    KZ_EACH_LANE (lane)
        values[lane] = kz_nearest_level(derive->levels, derive->level_count, values[lane]);
    kz_store_living(derive->to, cell, values, outside);
}

KZ_RULE void kz_derive_hosts(const kz_habitat *habitat, const kz_derive *derive, size_t cell) {
    uint32_t values[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(derive->from, cell, values, outside);
    KZ_EACH_LANE (lane)
        values[lane] = kz_hosts_at(habitat, cell + lane);
    kz_store_living(derive->to, cell, values, outside);
}
