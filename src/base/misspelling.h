/* Tells a misspelling from a neighbouring name, where both are in use. */
#pragma once

#include <stdbool.h>

/* True of Pensylvania and Pennsylvania; not of two years, two codes, or Vinca major and minor. */
bool kz_is_misspelling_of(const char *text, const char *right);
