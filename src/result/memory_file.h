/* The bytes of an HDF5 file that lies in memory: written once, and then read without a copy. */
#pragma once

#include "base/error.h"

#include <hdf5.h>

typedef struct kz_memory_file kz_memory_file;

/* It lasts until each user has released it, which must first close its HDF5 handles. */
kz_memory_file *kz_memory_file_new(kz_error *error);
kz_memory_file *kz_memory_file_share(kz_memory_file *file);
void kz_memory_file_release(kz_memory_file *file);

/* As H5Fcreate and, once that handle is closed, H5Fopen. Both change `access`. */
hid_t kz_memory_file_create(kz_memory_file *file, hid_t creation, hid_t access);
hid_t kz_memory_file_open(kz_memory_file *file, hid_t access);
