/* What raster.c needs of a format. */
#pragma once

#include "base/temperature.h"
#include "io/raster/cf_time.h"
#include "io/raster/raster_source.h"

#include <pthread.h>

enum { KZ_NODATA_MARKS = 8 };

/* From here on a number is some program's mark for no data: netCDF's default is 9.97e36, and
 * tags of -3.4e38 stand over pixels of -3.4028235e38. */
#define KZ_NO_DATA_BEYOND 9.9e36

/* How a band's stored numbers become values. */
typedef struct {
    double scale, offset;
    double nodata[KZ_NODATA_MARKS]; /* NaN for none */
    double lowest, highest;
} kz_coding;

#define KZ_PLAIN_CODING                                                                            \
    ((kz_coding){1, 0, {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, -INFINITY, INFINITY})

typedef struct {
    kz_grid grid;
    bool placed;
    bool curvilinear; /* has a longitude and latitude for each cell, or control points */
    bool unknown_projection;
    bool south_first;
    bool unit_known;    /* by the CRS or by the coordinates' own units */
    double axis_metres; /* the unit that the coordinates state; else 0 */
    kz_temperature_unit temperature_unit;
    int bands;
    int block_rows, block_cols; /* that are best read together */
    bool concurrent;    /* threads gain by each opening the file and reading its own blocks */
    bool finds_own_cut; /* any read fails if the file is cut short */
    kz_time_axis time;
    const kz_period *periods; /* of each band, where they are given as such; borrowed */
    bool time_is_a_label; /* and no axis: bands whose dates clash, or cannot be read, have none */
    void *state;
    /* The window and the rows in `values` are in the file's own order. */
    bool (*read)(void *state, int band, kz_raster_window window, double *values, kz_coding *coding,
                 kz_error *error);
    void (*close)(void *state); /* may be NULL */
} kz_raster_file;

struct kz_raster {
    kz_raster_source source;
    kz_raster_file file;
    pthread_mutex_t lock; /* held while the file is read */
};

bool kz_starts_ascii_grid(const char *text);

/* Refuses a file, or a source behind a VRT, that is shorter than its header says. */
bool kz_raster_is_whole(const char *path, kz_error *error);

/* Each fills a zeroed `file`, which must be closed even after a failure. */
bool kz_open_image(const kz_raster_source *source, kz_raster_file *file, kz_error *error);
bool kz_open_array(const kz_raster_source *source, kz_raster_file *file, const kz_notes *notes,
                   kz_error *error);
bool kz_open_ascii(const kz_raster_source *source, kz_raster_file *file, kz_error *error);
bool kz_open_memory(const kz_raster_source *source, const kz_memory_raster *array,
                    kz_raster_file *file, kz_error *error);

/* Values of any window, north first, with NaN where it lies off the file. Uses all threads. */
bool kz_raster_copy(kz_raster *raster, int band, kz_raster_window window, float *values,
                    kz_error *error);

/* Whether the source keeps a lookup that was made for a file of these cells. */
bool kz_raster_has_lookup(const kz_raster *raster);
bool kz_raster_look_up(kz_raster *raster, int band, float *values, kz_error *error);

/* Resamples the band onto the grid, and tells whether the two meet at all. */
bool kz_raster_warp(kz_raster *raster, int band, kz_warp warp, const kz_grid *grid, float *values,
                    bool *met, kz_error *error);
