#include "geo/places.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t count_on_map(const kz_grid *grid, size_t count, const double *x, const double *y) {
    size_t on_map = 0;
    int row;
    int col;
    for (size_t i = 0; i < count; i++)
        on_map += kz_grid_cell_at(grid, x[i], y[i], &row, &col);
    return on_map;
}

/* How many points would be on the map if they were read in this way. */
static bool try_reading(const kz_places *places, const kz_grid *grid, const char *crs, bool swapped,
                        size_t *on_map, kz_error *error) {
    size_t count = places->count;
    double *x = kz_allocate(count, 2 * sizeof *x, error);
    if (!x)
        return false;
    double *y = x + count;
    memcpy(x, swapped ? places->y : places->x, count * sizeof *x);
    memcpy(y, swapped ? places->x : places->y, count * sizeof *y);
    bool ok = !crs || kz_grid_project(grid, crs, count, x, y, error);
    *on_map = ok ? count_on_map(grid, count, x, y) : 0;
    free(x);
    if (!ok)
        kz_error_prefix(error, "%s", places->source);
    return ok;
}

static bool could_be_degrees(const kz_places *places) {
    for (size_t i = 0; i < places->count; i++)
        if (fabs(places->x[i]) > 360 || fabs(places->y[i]) > 90)
            return false;
    return true;
}

/* Nobody has a table in the coordinates of a grid that kudzu chose, unless they fit no other. */
static bool try_replaced_crs(kz_places *places, const kz_grid *grid, const kz_notes *notes,
                             kz_error *error) {
    const char *crs = places->replaced_crs;
    size_t on_map = 0;
    if (places->crs || !crs)
        return true;
    if (!try_reading(places, grid, crs, false, &on_map, error))
        return false;
    if (on_map == 0)
        return true;
    places->crs = crs;
    kz_note(notes, KZ_NOTE,
            "%s: x and y are read in the coordinates that the equal-area grid replaces",
            places->source);
    size_t as_they_stand = count_on_map(grid, places->count, places->x, places->y);
    return could_be_degrees(places) || as_they_stand <= on_map ||
           kz_refuse_doubtful(
               notes, error,
               "%s: %zu points are on the map in the coordinates that the equal-area "
               "grid replaces, and %zu in its own; give the table a `crs`",
               places->source, on_map, as_they_stand);
}

static bool choose_crs(kz_places *places, const kz_grid *grid, const kz_notes *notes,
                       kz_error *error) {
    size_t as_degrees = 0;
    if (places->crs || !grid->crs || grid->metres_per_unit == 0 || !could_be_degrees(places))
        return true;
    if (!try_reading(places, grid, KZ_LON_LAT, false, &as_degrees, error))
        return false;
    if (as_degrees == 0)
        return true;
    if (count_on_map(grid, places->count, places->x, places->y) > 0)
        return kz_refuse(error,
                         "%s: %.10g, %.10g is on the map both as degrees and in the grid's units; "
                         "call degrees `lon` and `lat`, or give the records a `crs`",
                         places->source, places->x[0], places->y[0]);
    places->crs = KZ_LON_LAT;
    kz_note(notes, KZ_NOTE, "%s: x and y are on the map only as degrees, and are read as such",
            places->source);
    return true;
}

static bool check_order(const kz_places *places, const kz_grid *grid, size_t on_map,
                        const kz_notes *notes, kz_error *error) {
    size_t swapped = 0;
    if (2 * on_map >= places->count)
        return true;
    if (!try_reading(places, grid, places->crs, true, &swapped, error))
        return false;
    const char *names =
        places->crs && strcmp(places->crs, KZ_LON_LAT) == 0 ? "longitude and latitude" : "x and y";
    if (swapped > 0 && on_map == 0)
        return kz_refuse(
            error, "%s: %.10g, %.10g is off the map, and %s seem to be swapped; exchange them",
            places->source, places->x[0], places->y[0], names);
    return swapped <= 2 * on_map || places->order_stated ||
           kz_refuse_doubtful(notes, error,
                              "%s: %zu points are on the map, but %zu with %s swapped; exchange "
                              "them or, if they are right, name both in `columns`",
                              places->source, on_map, swapped, names);
}

bool kz_places_project(kz_places *places, const kz_grid *grid, const kz_notes *notes,
                       kz_error *error) {
    size_t on_map = 0;
    return places->count == 0 || (try_replaced_crs(places, grid, notes, error) &&
                                  choose_crs(places, grid, notes, error) &&
                                  try_reading(places, grid, places->crs, false, &on_map, error) &&
                                  check_order(places, grid, on_map, notes, error) &&
                                  (!places->crs || kz_grid_project(grid, places->crs, places->count,
                                                                   places->x, places->y, error)));
}
