/* What takes the place of the files that need GDAL. Their signatures are not theirs to choose. */
// NOLINTBEGIN(readability-non-const-parameter)
#include "geo/gdal.h"
#include "geo/projection.h"
#include "io/raster/raster_file.h"
#include "io/raster/raster_labels.h"
#include "io/vector/vector.h"
#include "report/export.h"
#include "report/export_sites.h"
#include "result/coordinates.h"
#include "without_gdal/missing.h"

#include <stdio.h>

void kz_gdal_enter(void) {
}

void kz_gdal_leave(void) {
}

bool kz_gdal_is_address(const char *path) {
    (void)path;
    return false;
}

bool kz_gdal_each_file(const char *path, kz_file_taker *take, void *taker, kz_error *error) {
    return take(taker, path, error);
}

kz_raster_labels kz_read_raster_labels(const char *path) {
    (void)path;
    return (kz_raster_labels){.date = KZ_NO_DATE};
}

bool kz_read_raster_categories(const char *path, int band, struct kz_code_names *names,
                               kz_error *error) {
    (void)path, (void)band, (void)names, (void)error;
    return true;
}

bool kz_projection_adopt(kz_grid *grid, const char *crs, const char *name, kz_error *error) {
    (void)grid, (void)crs, (void)name;
    return kz_needs_gdal(error, "a crs");
}

kz_coordinate_transform *kz_coordinate_transform_find(const char *from, const char *to,
                                                      kz_error *error) {
    (void)from, (void)to;
    (void)kz_needs_gdal(error, "going from one crs to another");
    return NULL;
}

kz_coordinate_transform *kz_coordinate_transform_copy(kz_coordinate_transform *transform) {
    (void)transform;
    return NULL;
}

void kz_coordinate_transform_free(kz_coordinate_transform *transform) {
    (void)transform;
}

void kz_coordinate_transform_apply(kz_coordinate_transform *transform, size_t count, double *x,
                                   double *y) {
    (void)transform, (void)count, (void)x, (void)y;
}

/* A CRS can still come from a result that is being copied. Its WKT is enough. */
bool kz_write_grid_mapping(hid_t crs, const char *wkt) {
    (void)crs, (void)wkt;
    return true;
}

bool kz_open_image(const kz_raster_source *source, kz_raster_file *file, kz_error *error) {
    (void)source, (void)file;
    return kz_needs_gdal(error, "any map but a plain HDF5 dataset");
}

bool kz_starts_ascii_grid(const char *text) {
    (void)text;
    return false;
}

bool kz_open_ascii(const kz_raster_source *source, kz_raster_file *file, kz_error *error) {
    return kz_open_image(source, file, error);
}

/* kz_open_image refuses them. */
bool kz_is_vector(const char *path) {
    (void)path;
    return false;
}

bool kz_vector_extent(const kz_vector_source *source, kz_grid *extent, kz_error *error) {
    (void)source, (void)extent;
    return kz_needs_gdal(error, "a vector file");
}

bool kz_vector_burn(const kz_vector_source *source, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error) {
    (void)grid, (void)values, (void)notes;
    return kz_vector_extent(source, NULL, error);
}

bool kz_vector_names(const kz_vector_source *source, struct kz_code_names *names,
                     const kz_notes *notes, kz_error *error) {
    (void)names, (void)notes;
    return kz_vector_extent(source, NULL, error);
}

bool kz_lines_read(const kz_vector_source *source, const kz_grid *grid, kz_lines *lines,
                   const kz_notes *notes, kz_error *error) {
    (void)grid, (void)lines, (void)notes;
    return kz_vector_extent(source, NULL, error);
}

bool kz_outlines_read(const char *path, const kz_grid *grid, kz_polylines *lines,
                      const kz_notes *notes, kz_error *error) {
    (void)path, (void)grid, (void)lines, (void)notes;
    return kz_needs_gdal(error, "an outline");
}

void kz_lines_free(kz_lines *lines) {
    (void)lines;
}

bool kz_export_geotiff(const kz_exported_map *from, kz_temporary_file *temporary, kz_error *error) {
    (void)from, (void)temporary;
    return kz_needs_gdal(error, "writing .tif or .asc");
}

bool kz_export_ascii(const kz_exported_map *from, kz_temporary_file *temporary,
                     kz_temporary_file *projection, kz_error *error) {
    (void)projection;
    return kz_export_geotiff(from, temporary, error);
}

bool kz_can_write_points(kz_error *error) {
    return kz_needs_gdal(error, "writing .gpkg, .geojson or .gpx");
}

bool kz_write_points(const kz_site_table *sites, const kz_grid *grid, const char *path, FILE *file,
                     kz_error *error) {
    (void)sites, (void)grid, (void)path, (void)file;
    return kz_can_write_points(error);
}

const char *kz_projection_path(const char *path, char *text, size_t size) {
    snprintf(text, size, "%s.prj", path);
    return text;
}
// NOLINTEND(readability-non-const-parameter)
