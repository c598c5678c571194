/* A result's coordinates, CRS and attributes, by the CF conventions.
 */
#pragma once

#include "io/hdf5/hdf5.h"
#include "result/result.h"

typedef enum { KZ_TIME, KZ_Y, KZ_X, KZ_REPLICATE, KZ_STEP, KZ_AXIS_COUNT } kz_axis;

/* How much of the header's run the file holds. */
typedef struct {
    int steps, replicates;
    const int *snapshot_steps;
    int snapshot_count;
    bool stopped_early;
} kz_extent;

/* `axes` become the dimension scales, which the caller closes. */
bool kz_write_coordinates(hid_t file, const kz_result_header *header, const kz_extent *extent,
                          hid_t axes[KZ_AXIS_COUNT]);

/* What the file says of the run as a whole. */
bool kz_write_global_attributes(hid_t file, const kz_result_header *header, bool stopped_early);

/* The variable `crs`. */
bool kz_write_crs(hid_t file, const kz_grid *grid);

/* Its attributes that name the projection in CF's words, where CF has any for it. */
bool kz_write_grid_mapping(hid_t crs, const char *wkt);
