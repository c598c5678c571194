/* A result names the files that it was made from by paths from its own folder, so that they are
 * found from any working directory, and after the project has moved. */
#pragma once

#include "io/hdf5/hdf5.h"
#include "result/result.h"

/* Writes the header's sources to the file that will be `path`. One in memory, with no path, has no
 * folder, and so keeps none. */
bool kz_sources_write(hid_t file, const char *path, const kz_result_header *header);

/* Turns the sources just read from the file `result` into paths that can be opened. */
bool kz_sources_locate(kz_result_header *header, const char *result, kz_error *error);
