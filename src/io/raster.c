#include "io/gdal.h"
#include "io/raster_file.h"

#include <cpl_string.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From here on a number is some program's mark for no data: netCDF's default is 9.97e36, and
 * tags of -3.4e38 stand over pixels of -3.4028235e38. */
#define NO_DATA_BEYOND 9.9e36

enum { STRIP_CELLS = 1 << 18, LARGEST_STRIP = 1 << 22 };

struct kz_raster {
    kz_raster_source source;
    kz_raster_file file;
};

static bool open_file(const kz_raster_source *source, kz_raster_file *file, kz_error *error) {
    FILE *stream = fopen(source->path, "rb");
    if (!stream)
        return kz_refuse(error, "%s", strerror(errno));
    char start[64] = "";
    size_t length = fread(start, 1, sizeof start - 1, stream);
    fclose(stream);
    start[length] = '\0';
    if (strncmp(start, "\x89HDF", 4) == 0 || strncmp(start, "CDF", 3) == 0)
        return kz_open_array(source, file, error);
    if (source->variable)
        return kz_refuse(error,
                         "it is neither netCDF nor HDF5, so it has no variable \"%s\". Give "
                         "a band instead",
                         source->variable);
    const char *word = start + strspn(start, "\xEF\xBB\xBF \t\r\n");
    if (STARTS_WITH_CI(word, "ncols") || STARTS_WITH_CI(word, "nrows"))
        return kz_open_ascii(source, file, error);
    return kz_open_image(source, file, error);
}

/* Coordinates with no CRS may be degrees, which must never be taken for metres. */
static bool guess_unit(kz_raster *raster, const kz_notes *notes, kz_error *error) {
    kz_grid *grid = &raster->file.grid;
    double east = grid->west + grid->cols * grid->cell_width;
    double south = grid->north - grid->rows * grid->cell_height;
    double cell = fmax(grid->cell_width, grid->cell_height);
    bool fits = cell <= 5 && grid->west >= -180 - cell && east <= 360 + cell &&
                south >= -90 - cell && grid->north <= 90 + cell;
    if (!fits || (cell >= 1 && grid->west == 0 && south == 0))
        return true;
    if (cell >= 1)
        return kz_refuse(error,
                         "it has no CRS, and its cells of %g from (%g, %g) could be degrees or "
                         "metres. Give it crs = \"" KZ_LON_LAT "\" or crs = \"metres\"",
                         cell, grid->west, south);
    kz_note(notes, KZ_WARNING,
            "%s has no CRS. Its cells of %g from (%g, %g) look like degrees, and are taken as "
            "WGS 84 longitude and latitude. Give it crs = \"" KZ_LON_LAT "\", or crs = \"metres\" "
            "if that is wrong",
            raster->source.path, cell, grid->west, south);
    return kz_grid_set_crs(grid, KZ_LON_LAT, error);
}

static bool settle_grid(kz_raster *raster, const kz_notes *notes, kz_error *error) {
    kz_raster_file *file = &raster->file;
    kz_grid *grid = &file->grid;
    if (!file->placed) {
        kz_grid_free(grid);
        *grid = (kz_grid){grid->rows, grid->cols, 0, grid->rows, 1, 1, 1, NULL};
        return true;
    }
    if (!(grid->cell_width > 0 && grid->cell_height > 0) ||
        !isfinite(grid->west + grid->north + grid->cell_width + grid->cell_height))
        return kz_refuse(error, "its cells of %g x %g from (%g, %g) are no grid", grid->cell_width,
                         grid->cell_height, grid->west, grid->north);
    if (raster->source.crs ? !kz_grid_set_crs(grid, raster->source.crs, error)
                           : !file->unit_known && !guess_unit(raster, notes, error))
        return false;
    if (file->kilometres > 0 && grid->metres_per_unit > 0) {
        double factor = file->kilometres / grid->metres_per_unit;
        grid->west *= factor;
        grid->north *= factor;
        grid->cell_width *= factor;
        grid->cell_height *= factor;
    }
    return true;
}

/* GDAL's own messages often name the file already. */
static void name_file(const kz_raster *raster, kz_error *error) {
    if (strncmp(error->message, raster->source.path, strlen(raster->source.path)) != 0)
        kz_error_prefix(error, "%s", raster->source.path);
}

kz_raster *kz_raster_open(const kz_raster_source *source, const kz_notes *notes, kz_error *error) {
    kz_raster *raster = kz_allocate(1, sizeof *raster, error);
    if (!raster)
        return NULL;
    raster->source = *source;
    kz_gdal_enter();
    bool ok = open_file(source, &raster->file, error) && settle_grid(raster, notes, error);
    kz_gdal_leave();
    if (ok)
        return raster;
    name_file(raster, error);
    kz_raster_close(raster);
    return NULL;
}

void kz_raster_close(kz_raster *raster) {
    if (!raster)
        return;
    kz_gdal_enter();
    if (raster->file.state)
        raster->file.close(raster->file.state);
    kz_gdal_leave();
    kz_grid_free(&raster->file.grid);
    free(raster->file.time.times);
    free(raster->file.time.bounds);
    free(raster);
}

const kz_grid *kz_raster_grid(const kz_raster *raster) {
    return &raster->file.grid;
}

bool kz_raster_placed(const kz_raster *raster) {
    return raster->file.placed;
}

int kz_raster_bands(const kz_raster *raster) {
    return raster->file.bands;
}

bool kz_raster_periods(const kz_raster *raster, kz_period **periods, kz_error *error) {
    const kz_raster_file *file = &raster->file;
    *periods = NULL;
    if (!file->time.times)
        return true;
    *periods = kz_allocate((size_t)file->bands, sizeof **periods, error);
    if (*periods && kz_time_axis_periods(&file->time, file->bands, *periods, error))
        return true;
    name_file(raster, error);
    return false;
}

/* A scale of 0.01 kept in single precision would turn 100 into 0.99999998. */
static double as_written(double number) {
    if (!(fabs(number) < NO_DATA_BEYOND) || (double)(float)number != number)
        return number;
    char text[32];
    CPLsnprintf(text, sizeof text, "%.6g", number);
    double shorter = CPLAtof(text);
    return (float)shorter == (float)number && number != floor(number) ? shorter : number;
}

static void decode(const kz_raster_source *source, const kz_coding *coding, double *values,
                   size_t count) {
    /* A mark may be stated more precisely than single-precision cells can hold it. */
    double marks[6] = {coding->nodata[0], coding->nodata[1],
                       source->has_nodata ? source->nodata : NAN};
    for (int i = 0; i < 3; i++)
        marks[i + 3] = fabs(marks[i]) < NO_DATA_BEYOND ? (double)(float)marks[i] : NAN;
    double lowest = fmax(coding->lowest, -NO_DATA_BEYOND);
    double highest = fmin(coding->highest, NO_DATA_BEYOND);
    double scale = as_written(coding->scale);
    double offset = as_written(coding->offset);
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        bool missing = value < lowest || value > highest;
        for (int mark = 0; mark < 6; mark++)
            missing |= value == marks[mark];
        values[i] = missing ? NAN : value * scale + offset;
    }
    if (source->recode)
        source->recode(source->rules, values, count);
}

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Reads what the file has of the window, a strip at a time. */
static bool read_overlap(kz_raster *raster, int band, kz_window window, float *values,
                         kz_error *error) {
    const kz_raster_file *file = &raster->file;
    int top = file->south_first ? file->grid.rows - window.row - window.rows : window.row;
    int end = least(top + window.rows, file->grid.rows);
    kz_window strip = {.row = top > 0 ? top : 0, .col = window.col > 0 ? window.col : 0};
    strip.cols = least(window.col + window.cols, file->grid.cols) - strip.col;
    if (strip.cols <= 0 || strip.row >= end)
        return true;
    int block = least(file->block_rows > 1 ? file->block_rows : 1, LARGEST_STRIP / strip.cols + 1);
    int height = (STRIP_CELLS / strip.cols / block + 1) * block;
    size_t cols = (size_t)strip.cols;
    double *cells =
        kz_allocate((size_t)least(height, end - strip.row) * cols, sizeof *cells, error);
    bool ok = cells != NULL;
    for (; ok && strip.row < end; strip.row += strip.rows) {
        strip.rows = least(height - strip.row % height, end - strip.row);
        kz_coding coding = KZ_PLAIN_CODING;
        ok = file->read(file->state, band, strip, cells, &coding, error);
        if (ok)
            decode(&raster->source, &coding, cells, (size_t)strip.rows * cols);
        for (int i = 0; ok && i < strip.rows; i++) {
            int row = strip.row + i - top;
            row = file->south_first ? window.rows - 1 - row : row;
            float *to = values + (size_t)row * (size_t)window.cols + (strip.col - window.col);
            for (size_t col = 0; col < cols; col++)
                to[col] = (float)cells[(size_t)i * cols + col];
        }
    }
    free(cells);
    return ok;
}

bool kz_raster_window(kz_raster *raster, int band, kz_window window, float *values,
                      kz_error *error) {
    const kz_grid *grid = &raster->file.grid;
    for (size_t i = 0; i < (size_t)window.rows * (size_t)window.cols; i++)
        values[i] = NAN;
    if (grid->metres_per_unit != 0 || grid->cols * grid->cell_width < 360 - grid->cell_width / 2)
        return read_overlap(raster, band, window, values, error);
    /* A map of the whole Earth goes on past its own edges. */
    int turn = (int)lround(360 / grid->cell_width);
    window.col -= turn;
    for (int i = 0; i < 3; i++, window.col += turn)
        if (!read_overlap(raster, band, window, values, error))
            return false;
    return true;
}

static bool read_onto(kz_raster *raster, int band, const kz_grid *grid, float *values,
                      const kz_notes *notes, kz_error *error) {
    static const char *const ways[] = {"mean", "sum", "nearest", "mode"};
    const kz_grid *own = &raster->file.grid;
    const char *path = raster->source.path;
    char theirs[200];
    char ours[200];
    kz_grid_describe(own, theirs, sizeof theirs);
    kz_grid_describe(grid, ours, sizeof ours);
    if (band < 1 || band > raster->file.bands)
        return kz_refuse(error, "it has no band %d; its bands are 1 to %d", band,
                         raster->file.bands);
    bool same_shape = own->rows == grid->rows && own->cols == grid->cols;
    if (!raster->file.placed && !same_shape)
        return kz_refuse(error,
                         "it has no coordinates, so it must have the grid's %d rows and %d "
                         "columns, but it has %d and %d",
                         grid->rows, grid->cols, own->rows, own->cols);
    if (raster->file.placed && grid->crs && !own->crs)
        kz_note(notes, KZ_NOTE, "%s has no CRS, and is taken to have the grid's", path);

    kz_window window = {0, 0, grid->rows, grid->cols};
    bool met = false;
    bool aligned = !raster->file.placed || kz_grid_aligned(own, grid, &window.row, &window.col);
    if (aligned)
        met = window.row < own->rows && window.col < own->cols && window.row + window.rows > 0 &&
              window.col + window.cols > 0;
    if (met ? !kz_raster_window(raster, band, window, values, error)
            : !kz_raster_warp(raster, band, raster->source.warp, grid, values, &met, error))
        return false;
    if (!met)
        return kz_refuse(error,
                         "it misses the grid: it has %s, from (%.10g, %.10g), and the grid has %s, "
                         "from (%.10g, %.10g). Check its crs",
                         theirs, own->west, own->north, ours, grid->west, grid->north);
    if (!aligned)
        kz_note(notes, KZ_NOTE, "%s (%s) is warped to the grid with resample = \"%s\"%s", path,
                theirs, ways[raster->source.warp],
                raster->source.warp == KZ_WARP_MEAN ? "; counts need \"sum\" to keep their total"
                                                    : "");
    else if (!same_shape || window.row != 0 || window.col != 0)
        kz_note(notes, KZ_NOTE,
                "%s (%s) has the grid's cells but another extent, and is cut to fit", path, theirs);
    return true;
}

bool kz_raster_read(kz_raster *raster, int band, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error) {
    kz_gdal_enter();
    bool ok = read_onto(raster, band, grid, values, notes, error);
    kz_gdal_leave();
    if (!ok)
        name_file(raster, error);
    return ok;
}
