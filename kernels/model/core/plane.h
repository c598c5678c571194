/* How a map is laid out where a back end keeps it. */
#pragma once

#include "kernels/model/core/portable.h"

/* Rows are padded to a multiple of this, and the padding is outside, so a set of lanes never
 * straddles two rows. */
enum { KZ_ROW_ALIGNMENT = 64 };

typedef struct {
    int rows, cols;
    int pitch; /* cells from one row to the next */
    bool wrap;
} kz_shape;

KZ_SHARED kz_shape kz_shape_of(int rows, int cols, bool wrap) {
    int pitch = (cols + KZ_ROW_ALIGNMENT - 1) / KZ_ROW_ALIGNMENT * KZ_ROW_ALIGNMENT;
    kz_shape shape = {rows, cols, pitch, wrap};
    return shape;
}

KZ_SHARED size_t kz_cell(const kz_shape *shape, int row, int col) {
    return (size_t)row * (size_t)shape->pitch + (size_t)col;
}

KZ_SHARED size_t kz_padded_cells(const kz_shape *shape) {
    return kz_cell(shape, shape->rows, 0);
}

/* A cell that is outside holds the largest value of an unsigned type, the smallest of a signed
 * one, or NaN. */
typedef enum { KZ_UINT8, KZ_UINT16, KZ_UINT32, KZ_INT16, KZ_INT32, KZ_FLOAT32 } kz_type;

KZ_SHARED size_t kz_type_size(kz_type type) {
    if (type == KZ_UINT8)
        return 1;
    return type == KZ_UINT16 || type == KZ_INT16 ? 2 : 4;
}

/* A padded map in a back end's memory. */
typedef struct {
    void *cells;
    kz_type type;
} kz_plane;

/* KZ_LANES cells of a plane. The alignment turns each copy into one wide access on a GPU. */
typedef struct __attribute__((aligned(4))) {
    uint8_t at[KZ_LANES];
} kz_lanes8;
typedef struct __attribute__((aligned(8))) {
    uint16_t at[KZ_LANES];
} kz_lanes16;
typedef struct __attribute__((aligned(16))) {
    uint32_t at[KZ_LANES];
} kz_lanes32;
typedef struct __attribute__((aligned(16))) {
    float at[KZ_LANES];
} kz_float_lanes;

/* For a function that is out of line, to which a GPU passes lanes by value in registers. */
KZ_RULE kz_lanes32 kz_whole_lanes(const uint32_t values[KZ_LANES]) {
    kz_lanes32 whole;
    KZ_EACH_LANE (lane)
        whole.at[lane] = values[lane];
    return whole;
}

KZ_RULE kz_float_lanes kz_whole_floats(const float values[KZ_LANES]) {
    kz_float_lanes whole;
    KZ_EACH_LANE (lane)
        whole.at[lane] = values[lane];
    return whole;
}

/* The no-data value, which marks an outside cell in a plane of counts. Every count is below it. */
KZ_SHARED uint32_t kz_outside(kz_type type) {
    if (type == KZ_UINT8)
        return UINT8_MAX;
    return type == KZ_UINT16 ? UINT16_MAX : UINT32_MAX;
}

KZ_RULE uint32_t kz_count_at(kz_plane plane, size_t cell) {
    if (plane.type == KZ_UINT8)
        return ((const uint8_t *)plane.cells)[cell];
    if (plane.type == KZ_UINT16)
        return ((const uint16_t *)plane.cells)[cell];
    return ((const uint32_t *)plane.cells)[cell];
}

KZ_RULE bool kz_is_inside(kz_plane counts, size_t cell) {
    return kz_count_at(counts, cell) != kz_outside(counts.type);
}

KZ_RULE void kz_set_count(kz_plane plane, size_t cell, uint32_t count) {
    if (plane.type == KZ_UINT8)
        ((uint8_t *)plane.cells)[cell] = (uint8_t)count;
    else if (plane.type == KZ_UINT16)
        ((uint16_t *)plane.cells)[cell] = (uint16_t)count;
    else
        ((uint32_t *)plane.cells)[cell] = count;
}

/* A quantity in one step: a number times a padded map, which is NULL where it is the same
 * everywhere. The number is kept as a sum of two floats, so that 1 - 1e-8 is not 1. */
typedef struct {
    const float *map;
    float number, remainder;
} kz_field;

KZ_SHARED kz_field kz_field_of(double number, const float *map) {
    kz_field field = {map, (float)number, (float)(number - (float)number)};
    return field;
}

KZ_RULE float kz_field_at(kz_field field, size_t cell) {
    return field.map ? field.number * field.map[cell] : field.number;
}
