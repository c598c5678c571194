/* Scores against observations, for --json and the terminal. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* Adds `observations` and `reliability`, if the arrays have scores. */
void kz_skill_add(json_t *arrays, json_t *summary);

void kz_skill_print(FILE *out, const json_t *summary);
