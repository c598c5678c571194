#include "result/coordinates.h"

#include <hdf5_hl.h>
#include <stdio.h>

static bool put_system(hid_t crs, const char *wkt) {
    return kz_h5_put_chars(crs, "crs_wkt", wkt) && kz_h5_put_chars(crs, "spatial_ref", wkt) &&
           kz_write_grid_mapping(crs, wkt);
}

bool kz_write_crs(hid_t file, const kz_grid *grid) {
    /* GDAL needs this where a side of one cell leaves the coordinates without a spacing.
     * Elsewhere it makes GDAL 3.12 turn the map upside down. */
    bool spaced = grid->rows > 1 && grid->cols > 1;
    char transform[128];
    snprintf(transform, sizeof transform, "%.17g %.17g 0 %.17g 0 %.17g", grid->west,
             grid->cell_width, grid->north, -grid->cell_height);
    int nothing = 0;
    if (H5LTmake_dataset_int(file, "crs", 0, NULL, &nothing) < 0)
        return false;
    hid_t crs = H5Dopen2(file, "crs", H5P_DEFAULT);
    bool ok = kz_h5_put_chars(crs, "long_name", "coordinate reference system") &&
              (!grid->crs || put_system(crs, grid->crs)) &&
              (spaced || kz_h5_put_chars(crs, "GeoTransform", transform)) &&
              kz_h5_put_double(crs, "west", grid->west) &&
              kz_h5_put_double(crs, "north", grid->north) &&
              kz_h5_put_double(crs, "cell_width", grid->cell_width) &&
              kz_h5_put_double(crs, "cell_height", grid->cell_height) &&
              kz_h5_put_double(crs, "metres_per_unit", grid->metres_per_unit);
    return kz_h5_close(crs) && ok;
}
