/* Puts users' points on a grid, and catches the usual mix-ups of their coordinates. */
#pragma once

#include "geo/grid.h"

typedef struct {
    double *x, *y;
    size_t count;
    const char *crs;    /* NULL: unstated, and so the grid's unless they can only be degrees */
    const char *source; /* for messages */
    bool order_stated;  /* the user has named the columns of both x and y */
    const char *replaced_crs; /* the user's own, where the grid has taken another; or NULL */
} kz_places;

/* Turns the points into the grid's coordinates, in place; some may be off the map. Refuses points
 * that lie on it only or mostly when swapped, and those that do both as degrees and as they stand.
 */
bool kz_places_project(kz_places *places, const kz_grid *grid, const kz_notes *notes,
                       kz_error *error);
