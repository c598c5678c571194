/* Looks at a habitat map where the grid lies, for what its file does not say. */
#pragma once

#include "io/raster/fill_values.h"
#include "scenario/forecast_spec.h"

typedef struct {
    double values[KZ_MOST_FILL_VALUES];
    size_t count;
} kz_undeclared_nodata;

/* Finds marks for no data, such as -9999. Unless the user has said what it holds, refuses a map
 * that may be of land-cover codes, which would be taken for amounts. */
bool kz_sample_habitat(const kz_scenario *scenario, bool is_explained, kz_undeclared_nodata *nodata,
                       kz_error *error);
