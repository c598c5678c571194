/* An annex as netCDF variables in the root group. An attribute `kudzu_axes` marks them. */
#pragma once

#include "io/annex.h"
#include "io/result_hdf5.h"

/* An axis that the file has already is shared. */
bool kz_annex_write(const kz_annex *annex, hid_t file);

bool kz_is_annexed(hid_t dataset);

/* False if the dataset is damaged or too large. */
bool kz_annex_read(kz_annex *annex, hid_t file, hid_t dataset, const char *name);
