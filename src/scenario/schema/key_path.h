/* Keys as --set and the studies spell them. */
#pragma once

#include <stdbool.h>

/* "dispersal[0].scale" and "dispersal.[0].scale" are one key. */
bool kz_is_same_key(const char *a, const char *b);
