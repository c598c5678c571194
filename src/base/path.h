/* The parts of a file's path. Nothing here looks at the disk. */
#pragma once

#include <stdbool.h>

/* What follows the last slash. */
const char *kz_file_name(const char *path);

/* The length of the path without its extension, for "%.*s". */
int kz_stem_length(const char *path);

/* `extension` has its dot, and matches in any case. */
bool kz_has_extension(const char *path, const char *extension);
