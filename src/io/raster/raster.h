/* Maps from files: whatever GDAL reads, netCDF variables and HDF5 datasets; or from memory. */
#pragma once

#include "base/dates.h"
#include "geo/grid.h"
#include "io/memory_inputs.h"
#include "io/raster/fill_values.h"

typedef enum {
    /* This and the mode are the nearest, if the file's cells are four times as wide. */
    KZ_WARP_MEAN,
    KZ_WARP_SUM, /* keeps the total */
    KZ_WARP_NEAREST,
    KZ_WARP_MODE,
    KZ_WARP_COUNT,    /* keeps the total, in whole numbers */
    KZ_WARP_PRESENCE, /* keeps the area that is above 0, and mixes no values */
    KZ_WARP_MIN,
} kz_warp;

/* Which of a file's cells each cell of one grid takes, so that later dates need no warping. */
typedef struct kz_warp_lookup kz_warp_lookup;
void kz_warp_lookup_free(kz_warp_lookup *lookup);

/* All but `path` may be zero. */
typedef struct {
    const char *path;
    const kz_memory_input *memory; /* a list, in which `path` is looked up first */
    const char *variable;          /* needed where the file holds several */
    const char *crs;               /* stands in for the file's own */
    const double *nodata;          /* further values that mean no data, as the file stores them */
    size_t nodata_count;           /* up to KZ_MOST_FILL_VALUES */
    kz_warp warp;
    bool as_in_0_1; /* for its checkpoints, whose cells must stay inside and in their places */
    /* Changes values, and may fill NaN, after the file's scale and offset and before they are mixed
     * by warping. Several threads may call it at once. */
    void (*recode)(void *rules, double *values, size_t count);
    void *rules;
    kz_fill_search *fill_search; /* is given each stored number that is read */
    kz_warp_lookup *
        *lookup; /* where to keep one, from band to band and file to file; it starts NULL */
} kz_raster_source;

typedef struct kz_raster kz_raster;

/* Reads the header alone. What `source` points to must outlive the raster; `notes` may be NULL. */
kz_raster *kz_raster_open(const kz_raster_source *source, const kz_notes *notes, kz_error *error);
void kz_raster_close(kz_raster *raster);

/* The file's own cells, north first. They may be in degrees: see kz_grid_equal_area_of. */
const kz_grid *kz_raster_grid(const kz_raster *raster);

/* False for a bare array, whose grid has cells of 1 and which fits any grid of its shape. */
bool kz_raster_placed(const kz_raster *raster);

int kz_raster_bands(const kz_raster *raster);

/* The days that each band stands for, by the file's own dates. They are in band order, which need
 * not be that of time, and never overlap. A lone date without bounds is its single day. The caller
 * frees them. Leaves `periods` NULL if the file states no dates. */
bool kz_raster_periods(const kz_raster *raster, kz_period **periods, kz_error *error);

/* Whether its bands stand for every year. Their periods then lie within one year, which need not
 * begin in January. */
bool kz_raster_is_climatology(const kz_raster *raster);

/* Whether they are numbered days of the year. Their periods are then those of a leap year. */
bool kz_raster_has_days_of_year(const kz_raster *raster);

/* Reads a band, counted from 1, onto `grid`: rows x cols values, NaN where there is no data. Says
 * so if it warps. A file that misses the grid is refused. `notes` may be NULL. */
bool kz_raster_read(kz_raster *raster, int band, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error);
