/* The parameters and lookup tables of a jump: the dispersal of one individual, drawn by itself. */
#pragma once

#include "kernels/model/core/maths.h"
#include "kernels/model/random/random.h"

/* A longer jump, in cells, has left any map; on one that wraps, it may end anywhere. */
#define KZ_FARTHEST 0x1p40

/* A block of numbers with no pointers in it, so that a copy serves as well. */
typedef struct {
    const double *numbers; /* NULL if the jump has no use for this table */
    size_t length;
} kz_lookup;

enum {
    KZ_KERNEL_LOOKUP, /* follows from the entry's parameters */
    KZ_PLACES_LOOKUP, /* follows from the landscape: routes, or the sums of attraction */
    KZ_LOOKUPS,
};

/* An inverse survival function, in cubic pieces: the value that is exceeded with a given chance.
 * From `at`, the table holds the falling chances at the pieces' ends, then each piece's four
 * coefficients. */
typedef struct {
    size_t at, pieces;
    double last; /* the value beyond the last piece */
} kz_inverse;

typedef enum {
    KZ_JUMP_RADIAL,  /* a distance and a direction */
    KZ_JUMP_MATRIX,  /* one of a matrix's offsets */
    KZ_JUMP_UNIFORM, /* any cell */
    KZ_JUMP_NETWORK, /* a distance along lines */
    KZ_JUMP_LINKS,   /* one of the shipments from its cell */
} kz_jump_kind;

/* From `at`, the table holds one number for each offset, north first. */
typedef struct {
    size_t at;
    int reach_rows, reach_cols;
} kz_offsets;

/* A radial kernel's density, which sampling under attraction needs. */
typedef struct {
    size_t at, count; /* of the rings that jump_density.h describes */
    double beyond;    /* the share that goes further than the last ring */
    double concentration, peak;
} kz_rings;

/* The part of one dispersal or movement entry that is drawn individual by individual. The engine
 * copies each of the `lookups` to the back end, and sets the two fields for each step. */
typedef struct {
    double share; /* of the whole plan's individuals */
    kz_lookup lookups[KZ_LOOKUPS];
    kz_field permeability, attraction;
    const uint8_t *clearance; /* optional: of this step's permeability, as in barrier_maps.h */
    const float *scales; /* optional, under attraction: above 0 where a stencil has the near part */

    kz_jump_kind kind;
    bool start_anywhere;
    kz_inverse distance;  /* in metres */
    kz_inverse deviation; /* in turns from `toward`; no pieces without wind */
    double toward;        /* in turns, clockwise from north */
    double rows_per_metre, cols_per_metre;
    kz_offsets matrix; /* the chance of each offset or a later one */
    kz_offsets near;   /* under attraction, the chance of each offset, short of the rings */
    kz_rings rings;
} kz_jump_kernel;

typedef enum {
    KZ_LANDED,   /* on the map, though perhaps on an outside cell */
    KZ_OFF_MAP,  /* lost */
    KZ_BLOCKED,  /* a propagule dies; a mover stays */
    KZ_STRANDED, /* no route leaves its cell: a propagule lands there; a mover stays */
} kz_landing;

KZ_SHARED bool kz_follows_routes(const kz_jump_kernel *jump) {
    return jump->kind == KZ_JUMP_NETWORK || jump->kind == KZ_JUMP_LINKS;
}

KZ_SHARED const double *kz_kernel_table(const kz_jump_kernel *jump) {
    return jump->lookups[KZ_KERNEL_LOOKUP].numbers;
}

KZ_SHARED const double *kz_places_table(const kz_jump_kernel *jump) {
    return jump->lookups[KZ_PLACES_LOOKUP].numbers;
}

/* Cells south and east of the source. */
typedef struct {
    int64_t rows, cols;
} kz_shift;

/* The last of `count` falling numbers that is at least `chance`, or else the first. */
KZ_RULE size_t kz_last_at_least(const double *falling, size_t count, double chance) {
    /* Steps that are powers of two can be unrolled, with each address a constant away. */
    enum { UNROLLED_STEPS = 9 };
    if (count < 2)
        return 0;
    uint32_t span = 1U << (31 - kz_leading_zeros((uint32_t)count - 1));
    const double *found = falling[count - span] >= chance ? falling + (count - span) : falling;
    for (; span > 1 << UNROLLED_STEPS; span /= 2)
        found += found[span / 2] >= chance ? span / 2 : 0;
    KZ_UNROLL
    for (int step = UNROLLED_STEPS - 1; step >= 0; step--)
        if (span > 1U << step)
            found += found[1 << step] >= chance ? 1 << step : 0;
    return (size_t)(found - falling);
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

/* Uniform on (0, 1) from 32 bits, for draws that decide no rare event. */
KZ_RULE double kz_fraction(kz_stream *stream) {
    return ((double)kz_bits(stream) + 0.5) * 0x1p-32;
}
