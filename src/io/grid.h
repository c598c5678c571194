/* Where the cells lie on the ground. Row 0 is north and column 0 is west. */
#pragma once

typedef struct {
    int rows, cols;
    double west, north;             /* the map's outer corner, in the units of the CRS */
    double cell_width, cell_height; /* positive, in the units of the CRS */
    double metres_per_unit;
    char *crs; /* WKT; NULL if there is none */
} kz_grid;
