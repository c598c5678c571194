/* A design's sites, as a file that a GPS, a GIS or a survey's `sites` takes. */
#pragma once

#include "io/temporary_file.h"
#include "result/arrays.h"
#include "result/result.h"

#define KZ_SITE_EXTENSIONS ".csv|.gpkg|.geojson|.gpx"

/* Refuses another extension, and a format that needs degrees for a grid that has none. `grid` may
 * be NULL. */
bool kz_check_sites_path(const char *path, const kz_grid *grid, kz_error *error);

/* Fills the temporary file in the format of its target, and leaves it to be committed. */
bool kz_write_sites(const kz_arrays *arrays, const kz_grid *grid,
                    const kz_temporary_file *temporary, kz_error *error);

/* export_points.c */

typedef struct {
    const double *x, *y, *lon, *lat, *gain;
    size_t count;
} kz_site_table;

/* Refuses in a build without GDAL. */
bool kz_can_write_points(kz_error *error);

/* In the format of `path`. */
bool kz_write_points(const kz_site_table *sites, const kz_grid *grid, const char *path, FILE *file,
                     kz_error *error);
