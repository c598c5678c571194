/* Fingerprints of input files. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path;
    char sha256[65];
} kz_input_file;

/* Adds the file to a list that grows, unless it is there already. With `companions`, so too the
 * files that are read with a map, such as a shapefile's .dbf and .prj. */
bool kz_checksum_add(kz_input_file **files, int *count, const char *path, bool companions,
                     kz_error *error);

/* Fills in each SHA-256 on other threads, as that takes as long as reading the maps. */
typedef struct kz_checksums kz_checksums;
kz_checksums *kz_checksums_begin(kz_input_file *files, int count, kz_error *error);

/* Waits for them if they are `wanted`; else gives up, and is false with `error` untouched. */
bool kz_checksums_end(kz_checksums *job, bool wanted, kz_error *error);
