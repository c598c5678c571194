/* SHA-256 checksums of inputs. */
#pragma once

#include "base/error.h"
#include "io/memory_inputs.h"

typedef struct {
    char *path;
    char sha256[65];
    bool in_memory;               /* `path` is then a name, and no file */
    const kz_memory_input *input; /* of that name, to be summed; copies need not keep it */
} kz_input_file;

/* Adds the file to a list that grows, unless it is there already. With `companions`, so too the
 * files that are read with a map, such as a shapefile's .dbf and .prj. */
bool kz_checksum_add(kz_input_file **files, int *count, const char *path, bool companions,
                     kz_error *error);

/* The same for an input in memory. A table's sum is that of its text. A raster's covers its cells,
 * type, shape, bounds, CRS and periods. */
bool kz_checksum_add_memory(kz_input_file **files, int *count, const kz_memory_input *input,
                            kz_error *error);

/* Fills in each SHA-256 on other threads, as that takes as long as reading the maps. */
typedef struct kz_checksums kz_checksums;
kz_checksums *kz_checksums_begin(kz_input_file *files, int count, kz_error *error);

/* Waits for them if they are `wanted`; else gives up, and is false with `error` untouched. */
bool kz_checksums_end(kz_checksums *job, bool wanted, kz_error *error);
