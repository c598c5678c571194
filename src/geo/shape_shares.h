/* How much of a point, line or polygon lies in each cell, exactly. */
#pragma once

#include "geo/grid.h"

#include <ogr_api.h>

/* Cells side by side in a row, each of which holds `amount` of the shape. */
typedef struct {
    size_t first, count;
    double amount;
} kz_share;

/* Starts as zeros, and serves one shape after another. Free `runs`. */
typedef struct {
    kz_share *runs; /* in the order of their cells */
    size_t count, room;
} kz_shares;

/* Amounts are 1 for a point, cell widths for a line and cells for a polygon. */
bool kz_shape_share_out(OGRGeometryH shape, const kz_grid *grid, kz_shares *shares,
                        kz_error *error);

/* The amount of the whole shape, which may reach off the map. */
double kz_shape_amount(OGRGeometryH shape, const kz_grid *grid);

/* In cells. The width is twice the area over the outline: that of a strip, or a disc's radius. */
typedef struct {
    double width;
    bool narrow; /* so that it can lie between the centres of cells */
    bool strip;  /* narrow, and long enough to pass through cells as a line does */
} kz_polygon_width;

kz_polygon_width kz_measure_polygon(OGRGeometryH polygon, const kz_grid *grid);

bool kz_shape_meets_grid(OGRGeometryH shape, const kz_grid *grid);
