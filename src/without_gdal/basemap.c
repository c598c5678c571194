/* The basemap cannot be read, as kz_basemap_require says. */
// NOLINTBEGIN(readability-non-const-parameter)
#include "io/basemap/basemap.h"

bool kz_basemap_burn(kz_basemap_part part, const kz_grid *grid, float *cells, kz_error *error) {
    (void)grid, (void)cells;
    return kz_basemap_require(part, error);
}

bool kz_basemap_burn_roughly(kz_basemap_part part, const kz_grid *grid, float *cells,
                             kz_error *error) {
    return kz_basemap_burn(part, grid, cells, error);
}

bool kz_basemap_share_at_sea(const kz_grid *grid, size_t count, const double *x, const double *y,
                             double *share, kz_error *error) {
    (void)grid, (void)count, (void)x, (void)y, (void)share;
    return kz_basemap_require(KZ_BASEMAP_LAND, error);
}

bool kz_basemap_names(kz_basemap_part part, const float *cells, size_t count,
                      struct kz_code_names *names, kz_error *error) {
    (void)cells, (void)count, (void)names;
    return kz_basemap_require(part, error);
}

bool kz_basemap_lines(kz_basemap_part part, const kz_grid *grid, kz_polylines *lines,
                      kz_error *error) {
    (void)grid, (void)lines;
    return kz_basemap_require(part, error);
}

bool kz_basemap_towns(const kz_grid *grid, kz_town *towns, int *count, kz_error *error) {
    (void)grid, (void)towns;
    *count = 0;
    return kz_basemap_require(KZ_BASEMAP_TOWNS, error);
}
// NOLINTEND(readability-non-const-parameter)
