/* Points, lines and polygons from whatever GDAL reads. */
#pragma once

#include "io/raster/raster.h"

/* What the values of shapes are, which decides what a cell gets of them. */
typedef enum {
    KZ_PRESENCES, /* above 0, or not */
    KZ_CODES,
    KZ_MEANS,
    KZ_BARRIERS, /* means, but a strip is as closed as a line */
    KZ_COVERS,   /* means, by area in every cell */
    KZ_TOTALS,   /* each is its whole feature's */
} kz_shape_rule;

/* What the cells hold. */
typedef struct {
    double burn; /* the value of a feature, without a field */
    void (*recode)(void *rules, double *values, size_t count); /* changes each feature's value */
    void *rules;
    float background; /* where there is no feature */
    kz_shape_rule rule;
    bool points_add_up;
    bool whole;           /* totals are counts */
    bool may_lack_value;  /* a feature without one is left out, and not refused */
    const double *nodata; /* values that mean none */
    size_t nodata_count;
    double total_above; /* a greater value of a line or polygon may be a total, and is refused */
    kz_fill_search *fill_search; /* is given each value of the field; may be NULL */
} kz_legend;

/* All but `path` may be zero. */
typedef struct {
    const char *path;
    const char *crs;         /* stands in for the file's own */
    const char *layer;       /* needed where the file holds several */
    const char *field;       /* the attribute that is burned in */
    const kz_legend *legend; /* without one, features are 1 and the rest NaN */
    bool as_in_0_1;          /* for a run that version 0.1 began */
} kz_vector_source;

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

/* Whether the file holds features rather than a raster. */
bool kz_is_vector(const char *path);

/* A grid of one cell that covers the features. */
bool kz_vector_extent(const kz_vector_source *source, kz_grid *extent, kz_error *error);

/* Lays the features on the grid by the legend's rule. A file that marks no cell is refused. */
bool kz_vector_burn(const kz_vector_source *source, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error);
