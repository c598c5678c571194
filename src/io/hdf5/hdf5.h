/* The few HDF5 idioms that the writer and the reader of results share. */
#pragma once

#include "base/error.h"
#include "kernels/model/core/plane.h"

#include <hdf5.h>

/* Closes a handle of any kind, and accepts the negative one of a failed call. */
bool kz_h5_close(hid_t handle);

/* How results are opened. It also stops HDF5 from printing its errors on this thread. */
hid_t kz_h5_file_access(void);

hid_t kz_h5_type(kz_type type);

/* The fill value of an outside cell, in that type. */
const void *kz_h5_outside(kz_type type);

bool kz_h5_put_number(hid_t object, const char *name, hid_t type, const void *value);
bool kz_h5_put_double(hid_t object, const char *name, double value);

/* An attribute of netCDF's type char, which is what CF readers expect. */
bool kz_h5_put_chars(hid_t object, const char *name, const char *text);

/* An attribute of netCDF's type string, which h5py decodes too. */
bool kz_h5_put_string(hid_t object, const char *name, const char *text);

/* False unless the attribute is one number. */
bool kz_h5_get_number(hid_t object, const char *name, hid_t type, void *value);

/* Either kind of text, for the caller to free; NULL if the attribute is none. */
char *kz_h5_get_text(hid_t object, const char *name);

/* The rank, or -1 if it is above 3. */
int kz_h5_extent(hid_t dataset, hsize_t extent[3]);

/* Reads or writes the block of `count` values from `start`, which have the dataset's rank. */
bool kz_h5_read_block(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count,
                      void *values);
bool kz_h5_write_block(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count,
                       const void *values);
