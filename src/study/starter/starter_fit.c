#include "study/starter/starter_fit.h"

#include "base/text.h"
#include "geo/longitudes.h"
#include "io/vector/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRIP_CELLS = 1 << 22, CELLS_AROUND_RECORDS = 500 };

static const double METRES_PER_DEGREE = 111e3, LEAST_MARGIN_METRES = 10e3,
                    MOST_MARGIN_METRES = 1000e3;

double kz_two_digits(double value) {
    double digit = pow(10, floor(log10(value)) - 1);
    return round(value / digit) * digit;
}

static bool is_habitat_code(const kz_starter *starter, float value) {
    for (size_t i = 0; i < starter->code_count; i++)
        if (value == (float)starter->codes[i])
            return true;
    return false;
}

/* How good a cell is to start from, in order of importance. */
typedef struct {
    bool central;
    float value;
    double off_centre;
} start_rank;

static bool outranks(start_rank a, start_rank b) {
    if (a.central != b.central)
        return a.central;
    return a.value != b.value ? a.value > b.value : a.off_centre < b.off_centre;
}

static void scan_row(const kz_starter *starter, kz_starter_fit *fit, start_rank *best,
                     const kz_grid *grid, int row, const float *values) {
    kz_tally_row(&fit->tally, values, grid->cols);
    double down = fabs((row + 0.5) / grid->rows - 0.5);
    for (int col = 0; col < grid->cols; col++) {
        float value = values[col];
        if (isnan(value))
            continue;
        fit->min = value < fit->min ? value : fit->min;
        fit->max = value > fit->max ? value : fit->max;
        fit->whole = fit->whole && value == floorf(value);
        if (starter->code_count) {
            value = is_habitat_code(starter, value);
            fit->has_code |= value > 0;
        }
        double across = fabs((col + 0.5) / grid->cols - 0.5);
        start_rank own = {value > 0 && down < 0.25 && across < 0.25, value, down + across};
        if (outranks(own, *best)) {
            *best = own;
            fit->best_row = row;
            fit->best_col = col;
        }
    }
}

/* In the file's own cells and a strip at a time, as it may be far finer than the run's grid. */
static bool scan_values(const kz_starter *starter, kz_raster *raster, kz_starter_fit *fit,
                        kz_error *error) {
    int band = starter->band ? starter->band : 1;
    const kz_grid *grid = kz_raster_grid(raster);
    int height = fit->placed ? STRIP_CELLS / grid->cols + 1 : grid->rows;
    height = height < grid->rows ? height : grid->rows;
    float *values = kz_allocate((size_t)height * (size_t)grid->cols, sizeof *values, error);
    bool ok = values;
    start_rank best = {false, -INFINITY, 0};
    for (int first = 0; ok && first < grid->rows; first += height) {
        kz_grid strip = *grid;
        strip.rows = grid->rows - first < height ? grid->rows - first : height;
        strip.north -= first * grid->cell_height;
        ok = kz_raster_read(raster, band, &strip, values, NULL, error);
        for (int row = 0; ok && row < strip.rows; row++)
            scan_row(starter, fit, &best, grid, first + row,
                     values + (size_t)row * (size_t)grid->cols);
    }
    free(values);
    fit->best_x = fit->best_lon = kz_grid_x(grid, fit->best_col);
    fit->best_y = fit->best_lat = kz_grid_y(grid, fit->best_row);
    return ok;
}

static bool find_cell_size(const kz_starter *starter, const kz_grid *flat, kz_starter_fit *fit,
                           kz_error *error) {
    if (fit->cell_size > 0)
        return true;
    if (!fit->placed)
        return kz_refuse(error, "%s does not say how large a cell is; give --cell-size",
                         starter->habitat.path);
    fit->cell_size = sqrt(kz_grid_cell_width(flat) * kz_grid_cell_height(flat));
    return true;
}

static void add_margin(double box[4], double unit, bool degrees) {
    double span = fmax(box[2] - box[0], box[3] - box[1]);
    double margin = fmin(fmax(span / 2, LEAST_MARGIN_METRES / unit), MOST_MARGIN_METRES / unit);
    double across = degrees ? fmin(margin, (360 - (box[2] - box[0])) / 2) : margin;
    box[0] -= across;
    box[2] += across;
    box[1] = fmax(box[1] - margin, degrees ? -90 : -INFINITY);
    box[3] = fmin(box[3] + margin, degrees ? 90 : INFINITY);
}

/* The run may replace the habitat's projection, so the outbreak is placed in degrees. */
static bool place_habitat(const kz_starter *starter, const kz_grid *grid, kz_starter_fit *fit,
                          kz_error *error) {
    fit->on_earth = grid->crs &&
                    kz_grid_unproject(grid, KZ_LON_LAT, 1, &fit->best_lon, &fit->best_lat, error) &&
                    !isnan(fit->best_lat);
    if (!fit->on_earth)
        return find_cell_size(starter, grid, fit, error);
    kz_grid flat;
    bool ok = kz_grid_equal_area_of(grid, fit->cell_size, &flat, error) &&
              find_cell_size(starter, &flat, fit, error);
    fit->too_wide = ok && kz_grid_distortion(&flat, grid).distance > KZ_MOST_DISTORTION;
    kz_grid_free(&flat);
    if (fit->too_wide) {
        double half = round(MOST_MARGIN_METRES / METRES_PER_DEGREE);
        double lon = round(fit->best_lon);
        double lat = round(fit->best_lat);
        const double box[] = {lon - half, fmax(lat - half, -90), lon + half, fmin(lat + half, 90)};
        memcpy(fit->bounds, box, sizeof box);
        fit->crs = KZ_LON_LAT;
    }
    return ok;
}

/* Leaves in `fit->nodata` the fill values that the file does not declare. */
static bool scan_habitat(const kz_starter *starter, kz_starter_fit *fit, kz_error *error) {
    const char *path = starter->habitat.path;
    if (!kz_memory_find(starter->habitat.memory, path) && kz_is_vector(path))
        return kz_refuse(error,
                         "%s holds features, and --habitat takes a raster. Leave it out, and add "
                         "the file to the scenario's layers afterwards",
                         path);
    kz_fill_search search = KZ_NEW_FILL_SEARCH;
    kz_raster_source source = starter->habitat;
    source.fill_search = &search;
    source.nodata_count = fit->nodata_count;
    source.nodata = fit->nodata;
    kz_raster *raster = kz_raster_open(&source, NULL, error);
    /* The remedies speak of a scenario's keys, and there is no scenario yet. */
    if (!raster && (strstr(error->message, "variable") || strstr(error->message, "crs")))
        kz_append(error->message, sizeof error->message,
                  " (init takes a layer's keys as --variable, --band and --habitat-crs)");
    if (!raster)
        return false;
    const kz_grid *grid = kz_raster_grid(raster);
    fit->bands = kz_raster_bands(raster);
    fit->placed = kz_raster_placed(raster);
    bool ok = (fit->bands == 1 || starter->band ||
               kz_refuse(error, "%s has %d bands; choose one with --band", path, fit->bands)) &&
              scan_values(starter, raster, fit, error) && place_habitat(starter, grid, fit, error);
    kz_raster_close(raster);
    if (fit->nodata_count == 0)
        fit->nodata_count = (size_t)kz_fill_search_list(&search, KZ_MAP_OF_ANYTHING, fit->nodata);
    return ok;
}

static bool fit_habitat(const kz_starter *starter, kz_starter_fit *fit, kz_error *error) {
    kz_starter_fit again = *fit;
    bool ok = scan_habitat(starter, fit, error);
    if (ok && fit->nodata_count > 0) {
        memcpy(again.nodata, fit->nodata, sizeof again.nodata);
        again.nodata_count = fit->nodata_count;
        ok = scan_habitat(starter, &again, error);
        *fit = again;
    }
    return ok &&
           (fit->max > fit->min || fit->max > 0 ||
            kz_refuse(error, "%s holds no habitat: no cell is above 0", starter->habitat.path));
}

/* A starter can do without dates, so what keeps them from being read is only a note. */
static kz_date last_presence(kz_records_spec spec, const kz_notes *notes) {
    spec.from = spec.has_from ? spec.from : KZ_NO_DATE;
    spec.has_from = true;
    kz_records records;
    kz_error why;
    kz_date last = KZ_NO_DATE;
    if (!kz_records_read(&records, &spec, NULL, &why)) {
        kz_note(notes, KZ_NOTE, "the scenario has no calendar, as %s", why.message);
        return last;
    }
    for (size_t i = 0; i < records.count; i++)
        if (records.records[i].present && records.records[i].when.last > last)
            last = records.records[i].when.last;
    kz_records_free(&records);
    return last;
}

static bool check_distortion(const char *file, const kz_starter_fit *fit, kz_error *error) {
    const double *box = fit->bounds;
    kz_grid area = {1, 1, box[0], box[3], box[2] - box[0], box[3] - box[1], 0, NULL};
    kz_grid flat = {0};
    bool ok = kz_grid_set_crs(&area, fit->crs, error) &&
              kz_grid_equal_area_of(&area, fit->cell_size, &flat, error) &&
              (kz_grid_distortion(&flat, &area).distance <= KZ_MOST_DISTORTION ||
               kz_refuse(error,
                         "the records of %s span more than a continent, where no flat map keeps "
                         "distances. Choose those of one region with --filter, such as by country, "
                         "or give a --habitat map of the region",
                         file));
    kz_grid_free(&area);
    kz_grid_free(&flat);
    return ok;
}

static bool bound_records(const kz_records_spec *spec, const kz_records *records,
                          kz_starter_fit *fit, kz_error *error) {
    double *box = fit->bounds;
    box[0] = box[1] = box[2] = box[3] = NAN;
    kz_longitudes longitudes = KZ_NO_LONGITUDES;
    for (const kz_record *at = records->records; at < records->records + records->count; at++)
        if (at->present) {
            kz_longitudes_add(&longitudes, at->x, at->x);
            box[0] = fmin(box[0], at->x);
            box[1] = fmin(box[1], at->y);
            box[2] = fmax(box[2], at->x);
            box[3] = fmax(box[3], at->y);
        }
    if (isnan(box[0])) {
        char account[512];
        kz_records_describe(records, account, sizeof account);
        return kz_refuse(error, "%s has no presence to start from: %s", spec->file, account);
    }
    fit->crs = records->lonlat ? KZ_LON_LAT : spec->crs;
    if (!fit->crs && box[0] >= -180 && box[2] <= 360 && box[1] >= -90 && box[3] <= 90)
        return kz_refuse(error,
                         "the coordinates of %s could be degrees or metres; give --crs " KZ_LON_LAT
                         " or --habitat",
                         spec->file);
    fit->crs = fit->crs ? fit->crs : "metres";
    kz_grid system = {0};
    if (!kz_grid_set_crs(&system, fit->crs, error))
        return false;
    kz_grid_free(&system);
    bool degrees = system.metres_per_unit == 0;
    double unit = degrees ? METRES_PER_DEGREE : system.metres_per_unit;
    if (degrees)
        kz_longitudes_range(&longitudes, &box[0], &box[2]);
    add_margin(box, unit, degrees);
    if (fit->cell_size == 0)
        fit->cell_size =
            kz_two_digits(fmax(box[2] - box[0], box[3] - box[1]) * unit / CELLS_AROUND_RECORDS);
    return !degrees || check_distortion(spec->file, fit, error);
}

static bool fit_records(const kz_starter *starter, kz_starter_fit *fit, const kz_notes *notes,
                        kz_error *error) {
    const kz_records_spec *spec = &starter->records;
    kz_records records;
    /* Doubtful records are refused now; the notes come when the scenario is loaded. */
    if (!kz_records_read(&records, spec, &(kz_notes){0}, error))
        return false;
    bool ok = (starter->habitat.path && !fit->too_wide) ||
              ((spec->crs || !records.crs || kz_records_unproject(&records, error)) &&
               bound_records(spec, &records, fit, error));
    kz_records_free(&records);
    if (ok)
        fit->last_seen = spec->has_until ? spec->until : last_presence(*spec, notes);
    return ok;
}

bool kz_fit_starter(const kz_starter *starter, kz_starter_fit *fit, const kz_notes *notes,
                    kz_error *error) {
    *fit = (kz_starter_fit){.cell_size = starter->cell_size,
                            .last_seen = KZ_NO_DATE,
                            .min = INFINITY,
                            .max = -INFINITY,
                            .whole = true};
    if ((starter->habitat.path && !fit_habitat(starter, fit, error)) ||
        (starter->records.file && !fit_records(starter, fit, notes, error)))
        return false;
    fit->cell_size = fit->cell_size > 0 ? fit->cell_size : 100;
    return true;
}
