/* A result keeps its scenario's outlines as `outline_x` and `outline_y`, in the units of the CRS.
 * NaN follows each line. */
#pragma once

#include "io/hdf5/hdf5.h"
#include "result/result.h"

bool kz_outlines_write(hid_t file, const kz_result_header *header);

bool kz_is_outline_dataset(const char *name);

/* Into a header that has its grid. False if they are damaged. */
bool kz_outlines_restore(hid_t file, kz_result_header *header);
