/* Which files a result was made from, so that no command replaces them. */
#pragma once

#include <stdbool.h>

/* Whether `made` is a result, and `path` one of its sources or, where those are results, of theirs.
 * One that is no longer where a result says, or one of a result that does not say, is known by its
 * checksum. */
bool kz_was_made_from(const char *made, const char *path);
