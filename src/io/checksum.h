/* Fingerprints of input files. */
#pragma once

#include "io/result.h"

/* Adds the file's SHA-256 to a list that grows, unless it is there already. With `companions`, so
 * too the files that are read with a map, such as a shapefile's .dbf and .prj. */
bool kz_checksum_add(kz_result_input **files, int *count, const char *path, bool companions,
                     kz_error *error);
