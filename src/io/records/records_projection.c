/* Takes records from their own coordinates to a grid's, or to longitude and latitude. */
#include "geo/places.h"
#include "io/records/records_screening.h"

#include <math.h>
#include <stdlib.h>

/* The zone whose central meridian has the easting 500 km in that system; 0 if there is none. */
static int utm_zone_of(const char *crs) {
    kz_grid system = {0};
    kz_error later; /* a CRS that is not known is refused when the points are projected */
    bool ok = kz_grid_set_crs(&system, crs, &later) && system.metres_per_unit > 0;
    double unit = ok ? system.metres_per_unit : 1;
    double x[] = {5e5 / unit, 5e5 / unit};
    double y[] = {3e6 / unit, 6e6 / unit};
    ok = ok && kz_grid_unproject(&system, KZ_LON_LAT, 2, x, y, &later);
    kz_grid_free(&system);
    double zone = round((x[0] + 183) / 6);
    double meridian = 6 * zone - 183;
    return ok && fabs(x[0] - meridian) < 0.05 && fabs(x[1] - meridian) < 0.05 ? (int)zone : 0;
}

/* A zone does not tell the datum or the hemisphere, and so cannot stand for a `crs`. */
static bool check_zone(int stated, const char *crs, const char *path, const kz_grid *grid,
                       const kz_notes *notes, kz_error *error) {
    if (!stated || !grid->crs)
        return true;
    int zone = utm_zone_of(crs ? crs : grid->crs);
    return zone == stated || (crs && !zone) ||
           kz_refuse_doubtful(notes, error,
                              "%s is in UTM zone %d, but %s is not; give the records their `crs` "
                              "(--crs), such as \"EPSG:326%02d\" for WGS 84 north of the equator",
                              path, stated, crs ? "its `crs`" : "the grid", stated);
}

bool kz_records_place(kz_records *records, const kz_records_spec *spec, const kz_grid *grid,
                      const char *replaced_crs, const kz_notes *notes, kz_error *error) {
    size_t count = records->count;
    double *x = kz_allocate(count, 2 * sizeof *x, error);
    if (!x)
        return false;
    const char *crs = spec->crs ? spec->crs : records->crs;
    if (crs && !grid->crs && kz_is_among(crs, "metres|meters"))
        crs = NULL;
    kz_places places = {x,           x + count,
                        count,       records->lonlat ? KZ_LON_LAT : crs,
                        spec->file,  spec->lon && spec->lat,
                        replaced_crs};
    for (size_t i = 0; i < count; i++) {
        places.x[i] = records->records[i].x;
        places.y[i] = records->records[i].y;
    }
    bool ok = (records->crs ||
               check_zone(records->utm_zone, spec->crs, spec->file, grid, notes, error)) &&
              kz_places_project(&places, grid, notes, error);
    records->lonlat = false;
    records->count = 0;
    for (size_t i = 0; ok && i < count; i++) {
        kz_record record = records->records[i];
        record.x = places.x[i];
        record.y = places.y[i];
        int row;
        int col;
        if (kz_grid_cell_at(grid, record.x, record.y, &row, &col))
            records->records[records->count++] = record;
        else
            records->dropped[KZ_DROPPED_OFF_MAP]++;
    }
    free(x);
    return ok && kz_records_check_units(records, spec->file, grid, notes, error);
}

bool kz_records_unproject(kz_records *records, kz_error *error) {
    size_t count = records->count;
    kz_grid system = {0};
    double *x = kz_allocate(count, 2 * sizeof *x, error);
    for (size_t i = 0; x && i < count; i++) {
        x[i] = records->records[i].x;
        x[count + i] = records->records[i].y;
    }
    records->lonlat = x && kz_grid_set_crs(&system, records->crs, error) &&
                      kz_grid_unproject(&system, KZ_LON_LAT, count, x, x + count, error);
    for (size_t i = 0; records->lonlat && i < count; i++) {
        records->records[i].x = x[i];
        records->records[i].y = x[count + i];
    }
    kz_grid_free(&system);
    free(x);
    return records->lonlat;
}
