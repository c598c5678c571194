/* Shorthand for the key tables. */
#pragma once

#include "schema/schema.h"

#include <math.h>

// clang-format off
#define KEY(key, kind, text) .name = (key), .type = KZ_KEY_##kind, .help = (text)
#define BETWEEN(min, max) .range = {(min), (max), false}
#define CHANCE BETWEEN(0, 1)
#define NOT_NEGATIVE BETWEEN(0, INFINITY)
#define POSITIVE .range = {0, INFINITY, true}
// clang-format on
