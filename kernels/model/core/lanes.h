/* Reads and writes KZ_LANES cells of a plane at once. The first cell is a multiple of KZ_LANES. */
#pragma once

#include "kernels/model/core/lane_sets.h"
#include "kernels/model/core/maths.h"
#include "kernels/model/core/plane.h"

/* A GPU copies the lanes whole, in one wide access. On a CPU that would go by way of the stack. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `lanes_type` is a type. */
#ifdef __CUDACC__
#define KZ_READ_LANES(lanes_type, first, values)                                                   \
    do {                                                                                           \
        lanes_type whole = *(const lanes_type *)(first);                                           \
        KZ_EACH_LANE (lane)                                                                        \
            (values)[lane] = whole.at[lane];                                                       \
    } while (0)
#define KZ_WRITE_LANES(lanes_type, first, value_of_lane)                                           \
    do {                                                                                           \
        lanes_type whole;                                                                          \
        KZ_EACH_LANE (lane)                                                                        \
            whole.at[lane] = value_of_lane;                                                        \
        *(lanes_type *)(first) = whole;                                                            \
    } while (0)
#else
#define KZ_READ_LANES(lanes_type, first, values)                                                   \
    KZ_EACH_LANE (lane)                                                                            \
    (values)[lane] = (first)[lane]
#define KZ_WRITE_LANES(lanes_type, first, value_of_lane)                                           \
    KZ_EACH_LANE (lane)                                                                            \
    (first)[lane] = value_of_lane
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Outside cells read as kz_outside. */
KZ_RULE void kz_load_counts(kz_plane plane, size_t cell, uint32_t counts[KZ_LANES]) {
    if (plane.type == KZ_UINT8)
        KZ_READ_LANES(kz_lanes8, (const uint8_t *)plane.cells + cell, counts);
    else if (plane.type == KZ_UINT16)
        KZ_READ_LANES(kz_lanes16, (const uint16_t *)plane.cells + cell, counts);
    else
        KZ_READ_LANES(kz_lanes32, (const uint32_t *)plane.cells + cell, counts);
}

/* Outside cells count 0, and `outside` is all ones for them. */
KZ_RULE void kz_load_living(kz_plane plane, size_t cell, uint32_t counts[KZ_LANES],
                            uint32_t outside[KZ_LANES]) {
    kz_load_counts(plane, cell, counts);
    uint32_t mark = kz_outside(plane.type);
    KZ_EACH_LANE (lane) {
        outside[lane] = counts[lane] == mark ? UINT32_MAX : 0;
        counts[lane] &= ~outside[lane];
    }
}

KZ_RULE void kz_store_living(kz_plane plane, size_t cell, const uint32_t counts[KZ_LANES],
                             const uint32_t outside[KZ_LANES]) {
    if (plane.type == KZ_UINT8)
        KZ_WRITE_LANES(kz_lanes8, (uint8_t *)plane.cells + cell,
                       (uint8_t)(counts[lane] | outside[lane]));
    else if (plane.type == KZ_UINT16)
        KZ_WRITE_LANES(kz_lanes16, (uint16_t *)plane.cells + cell,
                       (uint16_t)(counts[lane] | outside[lane]));
    else
        KZ_WRITE_LANES(kz_lanes32, (uint32_t *)plane.cells + cell, counts[lane] | outside[lane]);
}

KZ_RULE void kz_load_floats(const float *map, size_t cell, float values[KZ_LANES]) {
    KZ_READ_LANES(kz_float_lanes, map + cell, values);
}

KZ_RULE void kz_store_floats(float *map, size_t cell, const float values[KZ_LANES]) {
    KZ_WRITE_LANES(kz_float_lanes, map + cell, values[lane]);
}

KZ_RULE bool kz_any_float(const float values[KZ_LANES]) {
    uint32_t bits[KZ_LANES];
    KZ_EACH_LANE (lane)
        bits[lane] = kz_bits_of_float(values[lane]);
    return kz_any(bits);
}

KZ_RULE void kz_load_field(kz_field field, size_t cell, float values[KZ_LANES]) {
    if (!field.map) {
        KZ_EACH_LANE (lane)
            values[lane] = field.number;
        return;
    }
    kz_load_floats(field.map, cell, values);
    KZ_EACH_LANE (lane)
        values[lane] *= field.number;
}

KZ_RULE kz_chance kz_chance_of(kz_field field, float value) {
    kz_chance chance = {field.number * value,
                        fmaf(-field.remainder, value, fmaf(-field.number, value, 1.0F))};
    return chance;
}

KZ_RULE kz_chance kz_chance_at(kz_field field, size_t cell) {
    return kz_chance_of(field, field.map ? field.map[cell] : 1.0F);
}

KZ_RULE void kz_load_chances(kz_field field, size_t cell, kz_chances *chances) {
    float values[KZ_LANES];
    kz_field map_alone = {field.map, 1.0F, 0.0F};
    kz_load_field(map_alone, cell, values);
    KZ_EACH_LANE (lane) {
        kz_chance chance = kz_chance_of(field, values[lane]);
        chances->yes[lane] = chance.yes;
        chances->no[lane] = chance.no;
    }
}

KZ_SHARED bool kz_is_certain(kz_field field) {
    return !field.map && field.number == 1.0F && field.remainder == 0.0F;
}

/* Counts in a narrow plane fit a signed integer, whose conversion is the quick one. */
KZ_RULE float kz_float_of_count(uint32_t count, kz_type type) {
    return type == KZ_UINT32 ? (float)count : (float)(int32_t)count;
}
