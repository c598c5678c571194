/* One of the basemap's files, which are in degrees, as seen from a grid. */
#pragma once

#include "geo/gdal.h"
#include "geo/projection.h"
#include "io/basemap/basemap.h"

#include <ogr_api.h>

typedef struct {
    GDALDatasetH dataset;
    OGRLayerH layer; /* gives the features in the grid's latitudes */
    const kz_grid *grid;
    kz_coordinate_transform *to_grid, *to_degrees;
    /* A circle on the globe that holds the grid. Unlike a box, it knows no poles or antimeridian.
     */
    double lon, lat, radius;
} kz_basemap_file;

/* `grid` may be NULL, for all features and no transforms. Close the file even after a failure. */
bool kz_basemap_open(kz_basemap_file *file, kz_basemap_part part, const kz_grid *grid,
                     kz_error *error);
void kz_basemap_close(kz_basemap_file *file);

/* Adds a shape's lines or rings. Seams are the edges where polygons are cut at the antimeridian. */
bool kz_basemap_trace(const kz_basemap_file *file, OGRGeometryH shape, bool with_seams,
                      kz_polylines *lines, kz_error *error);
