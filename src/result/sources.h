/* The files that a result was made from. It names them from its own folder, so that they are found
 * from any working directory, and after the project has moved. */
#pragma once

#include "result/reader.h"

#include <hdf5.h>

/* Writes the header's sources to the file that will be `path`. */
bool kz_sources_write(hid_t file, const char *path, const kz_result_header *header);

/* Turns the sources just read into paths that can be opened. */
bool kz_sources_locate(kz_result *result, kz_error *error);

/* Whether `made` is a result, and `path` one of its sources or, where those are results, of theirs.
 * One that is no longer where a result says, or one of a result that does not say, is known by its
 * checksum. */
bool kz_was_made_from(const char *made, const char *path);
