/* The keys to which a study or a posterior gives values of its own. */
#pragma once

#include "scenario/scenario.h"

typedef struct {
    const char *keys[2 * KZ_MAX_VARIED_KEYS + 1];
    int count;
} kz_varied;

/* Whether a key has a part among `groups` and one among `names`, such as "surveys|treatments" and
 * "every|from_step". */
bool kz_is_varied(const kz_varied *varied, const char *groups, const char *names);
