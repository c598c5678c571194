/* What is asked of PROJ. */
#pragma once

#include "geo/grid.h"

/* Gives the grid that CRS and its unit. `name` renames a projected one, unless it is NULL. */
bool kz_projection_adopt(kz_grid *grid, const char *crs, const char *name, kz_error *error);

/* How points of one CRS become those of another. Finding one takes milliseconds, and one thread at
 * a time may use it. NULL is the identity. */
typedef struct kz_coordinate_transform kz_coordinate_transform;

/* NULL if there is none. */
kz_coordinate_transform *kz_coordinate_transform_find(const char *from, const char *to,
                                                      kz_error *error);
/* For another thread, and far quicker than finding it again. NULL on failure. */
kz_coordinate_transform *kz_coordinate_transform_copy(kz_coordinate_transform *transform);
void kz_coordinate_transform_free(kz_coordinate_transform *transform);

/* In place; a point that has no place in the target CRS becomes NaN. */
void kz_coordinate_transform_apply(kz_coordinate_transform *transform, size_t count, double *x,
                                   double *y);

/* Where one of the grids has no CRS, it is taken to share the other's. */
bool kz_grid_transform(const kz_grid *from, const kz_grid *to, kz_coordinate_transform **transform,
                       kz_error *error);

/* As kz_grid_extent_of, with the transform from `other` to `grid`. False if some has no place
 * there. */
bool kz_grid_extent_by(kz_coordinate_transform *transform, const kz_grid *grid,
                       const kz_grid *other, double box[4]);
