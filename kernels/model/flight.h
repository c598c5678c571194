/* Where one propagule or mover lands. */
#pragma once

#include "kernels/model/random.h"

/* The part of one dispersal or movement entry that travels individual by individual. */
typedef struct {
    double share;        /* of the whole plan's individuals */
    const double *table; /* all that the flight looks up, in one block that can be copied */
    size_t table_length;
    kz_field permeability, attraction; /* set by the engine for each step */
} kz_flight;

typedef enum {
    KZ_LANDED,  /* on the map, though perhaps on an outside cell */
    KZ_OFF_MAP, /* lost */
    KZ_BLOCKED, /* a propagule dies; a mover stays */
} kz_landing;

/* Moves `row` and `col` from the source to the destination. */
KZ_RULE kz_landing kz_fly(const kz_flight *flight, const kz_shape *shape, kz_stream *stream,
                          int *row, int *col) {
    (void)flight;
    *row = (int)kz_below(stream, (uint64_t)shape->rows);
    *col = (int)kz_below(stream, (uint64_t)shape->cols);
    return KZ_LANDED;
}
