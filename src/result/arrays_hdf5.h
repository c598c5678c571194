/* Labelled arrays as netCDF variables in the root group. An attribute `kudzu_axes` marks them. */
#pragma once

#include "io/hdf5/hdf5.h"
#include "result/arrays.h"

/* An axis that the file has already is shared. */
bool kz_arrays_write(const kz_arrays *arrays, hid_t file);

bool kz_is_labelled_array(hid_t dataset);

/* False if the dataset is damaged or too large. */
bool kz_arrays_read(kz_arrays *arrays, hid_t file, hid_t dataset, const char *name);
