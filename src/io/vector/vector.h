/* Points, lines and polygons from whatever GDAL reads. */
#pragma once

#include "geo/polylines.h"
#include "io/raster/raster.h"
#include "io/vector/vector_source.h"

/* Line i runs through the points starts[i] to starts[i + 1] - 1, of which there are two or more. */
typedef struct {
    double *x, *y; /* in the grid's coordinates; they may lie off the map */
    size_t *starts;
    size_t count;
} kz_lines;

/* Each part of a multi-line is a line. A file with no lines is refused. `notes` may be NULL. */
bool kz_lines_read(const kz_vector_source *source, const kz_grid *grid, kz_lines *lines,
                   const kz_notes *notes, kz_error *error);

/* Frees the arrays, not `lines` itself. */
void kz_lines_free(kz_lines *lines);

/* Adds what lies on the grid of the lines and polygons' rings, in all of the file's layers. */
bool kz_outlines_read(const char *path, const kz_grid *grid, kz_polylines *lines,
                      const kz_notes *notes, kz_error *error);

/* Whether the file holds features rather than a raster. */
bool kz_is_vector(const char *path);

/* A grid of one cell that covers the features. */
bool kz_vector_extent(const kz_vector_source *source, kz_grid *extent, kz_error *error);

/* If the field holds text, numbers its different values from 1, for a legend's `names`. */
bool kz_vector_names(const kz_vector_source *source, struct kz_code_names *names,
                     const kz_notes *notes, kz_error *error);

/* Lays the features on the grid by the legend's rule. A file that marks no cell is refused. */
bool kz_vector_burn(const kz_vector_source *source, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error);
