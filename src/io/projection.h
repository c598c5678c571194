/* What grid_crs.c asks of PROJ. */
#pragma once

#include "io/grid.h"

/* Gives the grid that CRS and its unit. `name` renames a projected one, unless it is NULL. */
bool kz_projection_adopt(kz_grid *grid, const char *crs, const char *name, kz_error *error);

/* In place; a point that has no place in `to` becomes NaN. */
bool kz_projection_transform(const char *from, const char *to, size_t count, double *x, double *y,
                             kz_error *error);
