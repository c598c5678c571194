/* What a flight knows, and how it looks things up. */
#pragma once

#include "kernels/model/random.h"

/* A longer flight, in cells, has left any map; on one that wraps, it may end anywhere. */
#define KZ_FARTHEST 0x1p40

/* The value that is exceeded with a given chance, in cubic pieces. From `at`, the table holds the
 * falling chances at the pieces' ends, then each piece's four coefficients. */
typedef struct {
    size_t at, pieces;
    double last; /* the value beyond the last piece */
} kz_inverse;

typedef enum {
    KZ_FLIGHT_RADIAL,  /* a distance and a direction */
    KZ_FLIGHT_MATRIX,  /* one of a matrix's offsets */
    KZ_FLIGHT_UNIFORM, /* any cell */
} kz_flight_kind;

/* From `at`, the table holds one number for each offset, north first. */
typedef struct {
    size_t at;
    int reach_rows, reach_cols;
} kz_offsets;

/* The part of one dispersal or movement entry that travels individual by individual. */
typedef struct {
    double share;        /* of the whole plan's individuals */
    const double *table; /* all that the flight looks up, in one block that can be copied */
    size_t table_length;
    kz_field permeability, attraction; /* set by the engine for each step */

    kz_flight_kind kind;
    kz_inverse distance; /* in metres */
    kz_inverse veer;     /* in turns from `toward`; no pieces without wind */
    double toward;       /* in turns, clockwise from north */
    double rows_per_metre, cols_per_metre;
    bool start_anywhere;
    kz_offsets matrix; /* the chance of each offset or a later one */
} kz_flight;

typedef enum {
    KZ_LANDED,  /* on the map, though perhaps on an outside cell */
    KZ_OFF_MAP, /* lost */
    KZ_BLOCKED, /* a propagule dies; a mover stays */
} kz_landing;

/* Cells south and east of the source. */
typedef struct {
    int64_t rows, cols;
} kz_hop;

/* The last of `count` falling numbers that is at least `chance`, or else the first. */
KZ_RULE size_t kz_last_at_least(const double *falling, size_t count, double chance) {
    size_t found = 0;
    while (count > 1) {
        size_t half = count / 2;
        found += falling[found + half] >= chance ? half : 0;
        count -= half;
    }
    return found;
}

KZ_RULE double kz_inverse_at(const double *table, kz_inverse inverse, double chance) {
    const double *chances = table + inverse.at;
    size_t piece = kz_last_at_least(chances, inverse.pieces + 1, chance);
    if (piece == inverse.pieces)
        return inverse.last;
    const double *cubic = chances + inverse.pieces + 1 + 4 * piece;
    double past = chances[piece] - chance;
    return fma(fma(fma(cubic[3], past, cubic[2]), past, cubic[1]), past, cubic[0]);
}

/* Uniform on (0, 1) from 32 bits, where no small chance hangs on it. */
KZ_RULE double kz_fraction(kz_stream *stream) {
    return ((double)kz_bits(stream) + 0.5) * 0x1p-32;
}
