/* Divides each of a file's cells among the grid's cells that it overlaps. */
#pragma once

#include "geo/projection.h"
#include "geo/warp_cover.h"

typedef struct {
    const kz_grid *file, *grid;
    kz_coordinate_transform *transform; /* from the file to the grid */
    kz_cells source;                    /* the file's cells in `window` */
    kz_raster_window window;            /* of the file: all that lies under the target */
    kz_raster_window target;            /* of the grid */
} kz_scattering;

/* What a cell of the file has in common with one of the grid. */
typedef struct {
    int row, col; /* in the source */
    float value;
    size_t cell;  /* in the target, row by row */
    double area;  /* in the grid's cells */
    double share; /* of the file's cell */
    double count; /* of its individuals, a whole number */
} kz_overlap;

/* Tells `take` of each overlap of a cell that has data. With `counts` a cell has as many
 * individuals as the whole part of its value, and otherwise one. They are divided by area, and the
 * first goes to the cell's centre. One more individual never moves the others, so that the infected
 * stay with their hosts. How the grid is cut into targets changes nothing. */
void kz_raster_scatter(const kz_scattering *maps, bool counts,
                       void (*take)(void *taker, const kz_overlap *overlap), void *taker);
