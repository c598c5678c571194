/* Makes UTF-8 text of a table, in a temporary file where that takes a copy. */
#pragma once

#include "io/mapped_text.h"

#include <stdio.h>

/* A file without a name in $TMPDIR, as an unpacked download may be larger than memory. */
FILE *kz_scratch_open(kz_error *error);

/* Maps what was written, and closes the file. `text` is zeros if that was nothing. */
bool kz_scratch_map(FILE *scratch, kz_mapped_text *text, kz_error *error);

/* Replaces UTF-16 and Windows-1252 by UTF-8. Unless it is `whole`, the text may end within a
 * character. */
bool kz_text_decode(kz_mapped_text *text, bool whole, const char *path, kz_error *error);
