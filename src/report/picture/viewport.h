/* Which part of a grid a rectangle of pixels shows. */
#pragma once

#include "geo/grid.h"
#include "kernels/model/observe/downsample.h"

typedef struct {
    int x, y, width, height;
} kz_picture_box;

typedef struct {
    int width, height;     /* pixels */
    double col, row;       /* what lies at the top left corner, in cells */
    double zoom_x, zoom_y; /* pixels to a cell */
} kz_viewport;

bool kz_box_holds(kz_picture_box box, int x, int y);

/* The whole grid in the middle, as large as it goes, with true proportions. */
kz_viewport kz_viewport_fit(const kz_grid *grid, int width, int height);

/* Each keeps the map in sight. Zooming holds the pixel (x, y) still. */
void kz_viewport_zoom(kz_viewport *view, const kz_grid *grid, double factor, double x, double y);
void kz_viewport_pan(kz_viewport *view, const kz_grid *grid, double right, double down);

bool kz_viewport_equal(const kz_viewport *a, const kz_viewport *b);

/* False if the pixel lies off the grid. */
bool kz_viewport_cell(const kz_viewport *view, const kz_grid *grid, int x, int y, int *row,
                      int *col);

/* The visible cells, cut into samples of at least one pixel each. */
kz_span kz_viewport_down(const kz_viewport *view, const kz_grid *grid);
kz_span kz_viewport_across(const kz_viewport *view, const kz_grid *grid);
