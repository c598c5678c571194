#include "report/export_sites.h"

#include "base/path.h"
#include "base/text.h"
#include "report/csv/csv_fields.h"

#include <math.h>

bool kz_check_sites_path(const char *path, const kz_grid *grid, kz_error *error) {
    if (!kz_is_among(path + kz_stem_length(path), KZ_SITE_EXTENSIONS))
        return kz_refuse(error, "-o %s: the sites go to a .csv, .gpkg, .geojson or .gpx file",
                         path);
    if (kz_has_extension(path, ".csv"))
        return true;
    return kz_can_write_points(error) &&
           (!grid || grid->crs || kz_has_extension(path, ".gpkg") ||
            kz_refuse(error,
                      "-o %s: that format is in degrees, and this grid has no CRS. Give it one, or "
                      "write a .csv or .gpkg",
                      path));
}

static void write_csv(const kz_site_table *sites, FILE *file) {
    fputs("x,y,lon,lat,rank,gain\n", file);
    for (size_t i = 0; i < sites->count; i++) {
        /* Seven decimals of a degree are a centimetre. */
        const double row[] = {sites->x[i],
                              sites->y[i],
                              round(sites->lon[i] * 1e7) / 1e7,
                              round(sites->lat[i] * 1e7) / 1e7,
                              (double)i + 1,
                              sites->gain[i]};
        for (size_t column = 0; column < sizeof row / sizeof *row; column++) {
            kz_csv_number(file, row[column]);
            fputc(column + 1 < sizeof row / sizeof *row ? ',' : '\n', file);
        }
    }
}

bool kz_write_sites(const kz_arrays *arrays, const kz_grid *grid,
                    const kz_temporary_file *temporary, kz_error *error) {
    static const char *const names[] = {"site_x", "site_y", "site_lon", "site_lat", "site_gain"};
    const double *columns[sizeof names / sizeof *names];
    const kz_array *axis = kz_arrays_find(arrays, "site");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const kz_array *array = kz_arrays_find(arrays, names[i]);
        if (!axis || !array || !array->numbers || array->rows * array->cols != axis->rows)
            return kz_refuse(error, "the result has no `%s`; run kudzu design again", names[i]);
        columns[i] = array->numbers;
    }
    kz_site_table sites = {columns[0], columns[1], columns[2], columns[3], columns[4], axis->rows};
    FILE *file = fopen(temporary->path, "wb");
    if (file && kz_has_extension(temporary->target, ".csv")) {
        write_csv(&sites, file);
    } else if (file && !kz_write_points(&sites, grid, temporary->target, file, error)) {
        fclose(file);
        return false;
    }
    return kz_close_written(file, temporary->target, error);
}
