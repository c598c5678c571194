#include "io/raster/raster.h"

#include "geo/gdal.h"
#include "io/raster/raster_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool open_file(const kz_raster_source *source, kz_raster_file *file, const kz_notes *notes,
                      kz_error *error) {
    if (kz_gdal_is_address(source->path))
        return source->variable ? kz_open_array(source, file, notes, error)
                                : kz_open_image(source, file, error);
    FILE *stream = fopen(source->path, "rb");
    if (!stream)
        return kz_refuse(error, "%s", strerror(errno));
    char start[64] = "";
    size_t length = fread(start, 1, sizeof start - 1, stream);
    fclose(stream);
    start[length] = '\0';
    if (strncmp(start, "\x89HDF", 4) == 0 || strncmp(start, "CDF", 3) == 0)
        return kz_open_array(source, file, notes, error);
    if (source->variable)
        return kz_refuse(error,
                         "it is neither netCDF nor HDF5, so it has no variable \"%s\". Give "
                         "a band instead",
                         source->variable);
    if (kz_starts_ascii_grid(start))
        return kz_open_ascii(source, file, error);
    return kz_open_image(source, file, error);
}

/* A cut is also the likeliest cause of a failure, and the libraries do not name it. */
static bool open_whole_file(const kz_raster_source *source, kz_raster_file *file,
                            const kz_notes *notes, kz_error *error) {
    bool opened = open_file(source, file, notes, error);
    kz_error cut;
    if (file->finds_own_cut || (opened && !notes) || kz_raster_is_whole(source->path, &cut))
        return opened;
    return opened ? kz_refuse_doubtful(notes, error, "%s", cut.message)
                  : kz_refuse(error, "%s", cut.message);
}

/* A plot in metres has cells of a round size, and its origin within it or close by. */
static bool could_be_a_plot(const kz_grid *grid) {
    double width = grid->cols * grid->cell_width;
    double height = grid->rows * grid->cell_height;
    return fabs(remainder(grid->cell_width * 1000, 1)) < 1e-4 &&
           fabs(grid->west + width / 2) < 1.5 * width &&
           fabs(grid->north - height / 2) < 1.5 * height;
}

/* Coordinates with no CRS may be degrees, which must never be taken for metres. */
static bool guess_unit(kz_raster *raster, const kz_notes *notes, kz_error *error) {
    kz_grid *grid = &raster->file.grid;
    double east = grid->west + grid->cols * grid->cell_width;
    double south = grid->north - grid->rows * grid->cell_height;
    double cell = fmax(grid->cell_width, grid->cell_height);
    bool fits = cell <= 30 && grid->west >= -180 - cell && east <= 360 + cell &&
                south >= -90 - cell && grid->north <= 90 + cell;
    if (!fits || (cell >= 1 && grid->west == 0 && south == 0))
        return true;
    bool whole_earth = fabs(east - grid->west - 360) < cell / 2 && south < 0;
    if (!whole_earth && (cell >= 1 || could_be_a_plot(grid))) {
        kz_error doubt;
        kz_error_set(&doubt, KZ_BAD_INPUT,
                     "it has no CRS, and its cells of %g from (%g, %g) could be degrees or "
                     "metres. Give it crs = \"" KZ_LON_LAT "\" or crs = \"metres\"",
                     cell, grid->west, south);
        if (cell >= 1 ? !kz_refuse(error, "%s", doubt.message)
                      : !kz_refuse_doubtful(notes, error, "%s", doubt.message))
            return false;
    }
    kz_note(notes, KZ_NOTE,
            "%s has no CRS. Its cells of %g from (%g, %g) look like degrees, and are taken as "
            "WGS 84 longitude and latitude",
            raster->source.path, cell, grid->west, south);
    return kz_grid_set_crs(grid, KZ_LON_LAT, error);
}

static bool take_unit_of_crs(kz_raster *raster, kz_error *error) {
    kz_grid *grid = &raster->file.grid;
    double stated = raster->file.axis_metres;
    double factor = grid->metres_per_unit > 0 ? stated / grid->metres_per_unit : 0;
    /* "feet" beside a CRS in survey feet means those. */
    if (factor <= 0 || fabs(factor - 1) <= 1e-5)
        return true;
    /* Some programs write "m" whatever the CRS's unit, so only the user can say which is true. */
    if (stated == 1)
        return raster->source.crs ||
               kz_refuse(error,
                         "its coordinates say that they are metres, but its CRS has a unit of %g "
                         "m. Give it the crs whose unit they really have",
                         grid->metres_per_unit);
    grid->west *= factor;
    grid->north *= factor;
    grid->cell_width *= factor;
    grid->cell_height *= factor;
    return true;
}

static bool complete_grid(kz_raster *raster, const kz_notes *notes, kz_error *error) {
    kz_raster_file *file = &raster->file;
    kz_grid *grid = &file->grid;
    if (file->curvilinear && !grid->crs && !raster->source.crs &&
        !kz_refuse_doubtful(notes, error,
                            "its cells are placed one by one or by control points, and it states "
                            "no projection in which they form a grid. Put it on a regular grid, "
                            "with gdalwarp or cdo remapbil, or give it a crs"))
        return false;
    if (file->unknown_projection && !raster->source.crs &&
        !kz_refuse_doubtful(notes, error,
                            "its grid_mapping is a projection that GDAL does not read from CF's "
                            "attributes. Give it a crs"))
        return false;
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
    return take_unit_of_crs(raster, error);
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
    pthread_mutex_init(&raster->lock, NULL);
    const kz_memory_input *input = kz_memory_find(source->memory, source->path);
    kz_gdal_enter();
    bool ok = (input ? kz_open_memory(source, &input->raster, &raster->file, error)
                     : open_whole_file(source, &raster->file, notes, error)) &&
              complete_grid(raster, notes, error);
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
    if (raster->file.state && raster->file.close)
        raster->file.close(raster->file.state);
    kz_gdal_leave();
    kz_grid_free(&raster->file.grid);
    free(raster->file.time.times);
    free(raster->file.time.bounds);
    pthread_mutex_destroy(&raster->lock);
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

kz_temperature_unit kz_raster_temperature_unit(const kz_raster *raster) {
    return raster->file.temperature_unit;
}

bool kz_raster_periods(const kz_raster *raster, kz_period **periods, kz_error *error) {
    const kz_raster_file *file = &raster->file;
    *periods = NULL;
    if (!file->time.times && !file->periods)
        return true;
    *periods = kz_allocate((size_t)file->bands, sizeof **periods, error);
    if (*periods && file->periods) {
        memcpy(*periods, file->periods, (size_t)file->bands * sizeof **periods);
        return true;
    }
    if (*periods && kz_time_axis_periods(&file->time, file->bands, *periods, error))
        return true;
    if (*periods && file->time_is_a_label) {
        free(*periods);
        *periods = NULL;
        return true;
    }
    name_file(raster, error);
    return false;
}

bool kz_raster_is_climatology(const kz_raster *raster) {
    return raster->file.time.times &&
           kz_time_axis_is_climatology(&raster->file.time, raster->file.bands);
}

bool kz_raster_has_days_of_year(const kz_raster *raster) {
    return raster->file.time.times && raster->file.time.days_of_year;
}

static bool read_onto(kz_raster *raster, int band, const kz_grid *grid, float *values,
                      const kz_notes *notes, kz_error *error) {
    static const char *const methods[] = {[KZ_WARP_MEAN] = "with resample = \"mean\"",
                                          [KZ_WARP_SUM] = "with resample = \"sum\"",
                                          [KZ_WARP_NEAREST] = "with resample = \"nearest\"",
                                          [KZ_WARP_MODE] = "with resample = \"mode\"",
                                          [KZ_WARP_MIN] = "with resample = \"min\"",
                                          [KZ_WARP_COUNT] = "as counts, which keep their total",
                                          [KZ_WARP_PRESENCE] =
                                              "as presences, which keep their area"};
    const kz_grid *own = &raster->file.grid;
    const char *path = raster->source.path;
    if (band < 1 || band > raster->file.bands)
        return kz_refuse(error, "it has no band %d; its bands are 1 to %d", band,
                         raster->file.bands);
    if (kz_raster_has_lookup(raster))
        return kz_raster_look_up(raster, band, values, error);
    char theirs[200];
    char ours[200];
    kz_grid_describe(own, theirs, sizeof theirs);
    kz_grid_describe(grid, ours, sizeof ours);
    bool same_shape = own->rows == grid->rows && own->cols == grid->cols;
    if (!raster->file.placed && !same_shape)
        return kz_refuse(error,
                         "it has no coordinates, so it must have the grid's %d rows and %d "
                         "columns, but it has %d and %d",
                         grid->rows, grid->cols, own->rows, own->cols);
    if (raster->file.placed && grid->crs && !own->crs)
        kz_note(notes, KZ_NOTE, "%s has no CRS, and is taken to have the grid's", path);

    kz_raster_window window = {0, 0, grid->rows, grid->cols};
    bool met = false;
    bool aligned = !raster->file.placed || kz_grid_aligned(own, grid, &window.row, &window.col);
    if (aligned)
        met = window.row < own->rows && window.col < own->cols && window.row + window.rows > 0 &&
              window.col + window.cols > 0;
    if (met ? !kz_raster_copy(raster, band, window, values, error)
            : !kz_raster_warp(raster, band, raster->source.warp, grid, values, &met, error))
        return false;
    if (!met)
        return kz_refuse(error,
                         "it misses the grid: it has %s, from (%.10g, %.10g), and the grid has %s, "
                         "from (%.10g, %.10g). Check its crs",
                         theirs, own->west, own->north, ours, grid->west, grid->north);
    if (!aligned)
        kz_note(notes, KZ_NOTE, "%s (%s) is warped to the grid %s", path, theirs,
                methods[raster->source.warp]);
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
