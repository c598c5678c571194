/* Takes the values of one grid's cells from another grid. */
#pragma once

#include "geo/projection.h"
#include "geo/warp_cover.h"
#include "geo/warp_method.h"

typedef struct {
    float code;
    double area;
} kz_code_area;

typedef struct {
    kz_grid from;
    kz_cells source; /* its cells */
    const kz_grid *to;
    float *values;
    kz_coordinate_transform *transform; /* from `to` to `from` */
    kz_warp warp;
    kz_code_area *codes; /* for a mode: room for one for each cell of the source */
} kz_sampling;

/* Cells of the block that have no place in the source's CRS may be left as they are. */
void kz_raster_sample(const kz_sampling *job, kz_raster_window block);
