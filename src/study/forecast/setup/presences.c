#include "study/forecast/setup/presences.h"

#include "stats/summary.h"
#include "study/forecast/input/periods.h"
#include "study/forecast/input/year_layer.h"

#include <math.h>
#include <stdlib.h>

enum { STRIP_CELLS = 1 << 22 };

static bool add_first_years(kz_records *records, const kz_grid *strip, const float *years,
                            int year_starts, kz_error *error) {
    size_t cells = kz_grid_cells(strip);
    kz_record *room = realloc(records->records, (records->count + cells) * sizeof *room);
    if (!room)
        return kz_fail(error, "out of memory");
    records->records = room;
    for (int row = 0; row < strip->rows; row++)
        for (int col = 0; col < strip->cols; col++, years++)
            if (*years >= KZ_EARLIEST_YEAR && *years <= KZ_LATEST_YEAR)
                room[records->count++] = (kz_record){kz_grid_x(strip, col), kz_grid_y(strip, row),
                                                     kz_year_days((int)*years, year_starts),
                                                     KZ_NO_DATE, .present = true};
    return records->count <= KZ_MAX_RECORDS ||
           kz_refuse(error, "more than %d cells have a first year; coarsen the map",
                     KZ_MAX_RECORDS);
}

/* In the file's own cells and a strip at a time, as it may be far finer than the grid will be. */
static bool read_first_years(const kz_scenario *scenario, const kz_grid *grid, kz_records *records,
                             kz_error *error) {
    const kz_layer_spec *layer = &scenario->layers[scenario->forecast->first_year];
    kz_slice slice = {.file = layer->file, .band = layer->band ? layer->band : 1};
    int height = (int)fmin(ceil((double)STRIP_CELLS / grid->cols), grid->rows);
    float *years = kz_allocate((size_t)height * (size_t)grid->cols, sizeof *years, error);
    bool ok = years;
    for (int row = 0; ok && row < grid->rows; row += height) {
        kz_grid strip = kz_grid_part(
            grid, (kz_raster_window){row, 0, (int)fmin(height, grid->rows - row), grid->cols});
        kz_layer_reader reader = {.layer = layer, .grid = &strip};
        ok = kz_layer_read(&reader, &slice, years, NULL, error) &&
             add_first_years(records, &strip, years, scenario->forecast->year_starts, error);
        kz_layer_reader_close(&reader);
    }
    free(years);
    return ok;
}

static bool could_be_degrees(const kz_records *records) {
    for (size_t i = 0; i < records->count; i++)
        if (fabs(records->records[i].x) > 360 || fabs(records->records[i].y) > 90)
            return false;
    return true;
}

static bool find_own_system(const kz_records_spec *spec, kz_records *records, kz_grid *system,
                            kz_error *error) {
    if (!spec->crs && records->crs && !kz_records_unproject(records, error))
        return false;
    const char *crs = records->lonlat ? KZ_LON_LAT : spec->crs;
    if (!crs && records->count && could_be_degrees(records))
        return kz_refuse(error,
                         "the coordinates of %s could be degrees or metres; give --crs " KZ_LON_LAT
                         " or --crs metres",
                         spec->file);
    return kz_grid_set_crs(system, crs ? crs : "metres", error);
}

/* A map's longitudes may run from 0 to 360, or across 180. */
static void keep_within_degrees(kz_records *records, const kz_grid *map) {
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        kz_record record = records->records[i];
        record.x -= 360 * floor((record.x - map->west) / 360);
        if (kz_grid_cell_at(map, record.x, record.y, &(int){0}, &(int){0}))
            records->records[kept++] = record;
    }
    records->dropped[KZ_DROPPED_OFF_MAP] += records->count - kept;
    records->count = kept;
}

static size_t count_presences(const kz_records *records) {
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++)
        count += records->records[i].present;
    return count;
}

static bool place_on(const kz_records_spec *spec, const kz_grid_template *like, kz_records *records,
                     const kz_notes *notes, kz_error *error) {
    const kz_grid *map = &like->grid;
    size_t all = count_presences(records);
    kz_grid globe = {1, 1, -360, 90, 720, 180, 0, map->crs};
    bool degrees = map->metres_per_unit == 0;
    if (!kz_records_place(records, spec, degrees ? &globe : map, NULL, NULL, error))
        return false;
    if (degrees)
        keep_within_degrees(records, map);
    size_t left = count_presences(records);
    if (left && left < all)
        kz_note(notes, KZ_WARNING,
                "%s: %zu of %zu presences lie beyond the edges of %s, and are left out", spec->file,
                all - left, all, like->file);
    return true;
}

bool kz_presences_read(const kz_scenario *scenario, const kz_grid_template *like,
                       kz_records *records, kz_grid *system, const kz_notes *notes,
                       kz_error *error) {
    const kz_forecast_spec *forecast = scenario->forecast;
    if (like && !kz_grid_copy(system, &like->grid, error))
        return false;
    if (forecast->first_year != KZ_NO_LAYER)
        return read_first_years(scenario, system, records, error);
    kz_records_spec spec = forecast->records;
    spec.several_dates = spec.has_results_until = true;
    spec.results_until = forecast->until == KZ_NO_DATE ? INT32_MAX : forecast->until;
    /* Doubtful records are refused now; the notes come when the scenario is loaded. */
    return kz_records_read(records, &spec, &(kz_notes){0}, error) &&
           (like ? place_on(&spec, like, records, notes, error)
                 : find_own_system(&spec, records, system, error));
}

static int by_place(const void *left, const void *right) {
    const kz_locality *a = left;
    const kz_locality *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

void kz_localities_sort(kz_localities *localities) {
    qsort(localities->items, localities->count, sizeof *localities->items, by_place);
}

bool kz_localities_list(kz_localities *localities, const kz_records *records, kz_date until,
                        kz_error *error) {
    kz_locality *items = kz_allocate(records->count, sizeof *items, error);
    *localities = (kz_localities){items, 0};
    if (!items)
        return false;
    size_t count = 0;
    for (const kz_record *at = records->records; at < records->records + records->count; at++)
        if (at->present && at->when.last <= until && isfinite(at->x + at->y))
            items[count++] = (kz_locality){at->x, at->y, at->when.last, at->uncertainty, 1};
    kz_localities_sort(&(kz_localities){items, count});
    for (size_t i = 0; i < count; i++) {
        if (!localities->count || by_place(&items[localities->count - 1], &items[i]) != 0) {
            items[localities->count++] = items[i];
            continue;
        }
        kz_locality *locality = &items[localities->count - 1];
        locality->first = items[i].first < locality->first ? items[i].first : locality->first;
        locality->uncertainty = fminf(locality->uncertainty, items[i].uncertainty);
        locality->records++;
    }
    return true;
}

double *kz_localities_project(const kz_localities *localities, const kz_grid *system,
                              const char *crs, kz_error *error) {
    size_t count = localities->count;
    double *x = kz_allocate(count, 2 * sizeof *x, error);
    for (size_t i = 0; x && i < count; i++) {
        x[i] = localities->items[i].x;
        x[count + i] = localities->items[i].y;
    }
    if (x && (!crs || kz_grid_unproject(system, crs, count, x, x + count, error)))
        return x;
    free(x);
    return NULL;
}

bool kz_localities_date(const kz_localities *localities, double share, kz_date *date,
                        kz_error *error) {
    double *dates = kz_allocate(localities->count, sizeof *dates, error);
    if (!dates)
        return false;
    for (size_t i = 0; i < localities->count; i++)
        dates[i] = localities->items[i].first;
    kz_sort(dates, localities->count);
    *date = (kz_date)dates[(size_t)(fmin(share, 1) * (double)(localities->count - 1))];
    free(dates);
    return true;
}
