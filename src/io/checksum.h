/* Fingerprints of input files. */
#pragma once

#include "result/result.h"

/* Adds the file to a list that grows, unless it is there already. With `companions`, so too the
 * files that are read with a map, such as a shapefile's .dbf and .prj. */
bool kz_checksum_add(kz_result_input **files, int *count, const char *path, bool companions,
                     kz_error *error);

/* Fills in each SHA-256 on other threads, as that takes as long as reading the maps. */
typedef struct kz_checksums kz_checksums;
kz_checksums *kz_checksums_begin(kz_result_input *files, int count, kz_error *error);

/* Waits for them if they are `wanted`; else gives up, and is false with `error` untouched. */
bool kz_checksums_end(kz_checksums *job, bool wanted, kz_error *error);
