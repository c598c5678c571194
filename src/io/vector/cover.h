/* The share of each cell that polygons cover. GDAL burns the cells on an outline again, finer. */
#pragma once

#include "geo/shape_shares.h"

/* The most that lies between two samples, in cells. */
#define KZ_COVER_SAMPLE_GAP (1.0 / 40)

/* A single point, line or polygon of a file. */
typedef struct {
    OGRGeometryH shape; /* which its kz_shapes owns */
    long long feature;
    float value;
    int dimension;
    kz_polygon_width size; /* of a polygon */
    bool begins_feature;
    bool marks; /* some cell */
} kz_part;

typedef struct {
    OGRGeometryH *shapes;
    double *parts; /* the index of each one's kz_part */
    size_t count, room;
} kz_shapes;

/* Writes the index of each shape's part into the cells that it marks. */
bool kz_shapes_burn(const kz_shapes *list, bool all_touched, const kz_grid *grid, float *cells,
                    kz_error *error);

/* Turns burned cells into their parts' values, and NaN into `background`. A cell on an outline of
 * `polygons`, which may be an empty list, gets their mean by area. */
bool kz_cover_assign_values(const kz_shapes *polygons, kz_part *parts, float background,
                            const kz_grid *grid, float *cells, kz_error *error);
