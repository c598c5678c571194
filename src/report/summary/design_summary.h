/* What a design's result says of its sites and their scores. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

#include <stdio.h>

/* Adds {goal, traps, cost, visits, candidates, is_best, score_without, traps_for_90}, and by
 * placement {score}, {interval}, {lead} and any {validated}. The last of the first says how many
 * traps give 90% of the gain of all. */
bool kz_design_add(const kz_result *result, json_t *headline, kz_error *error);

void kz_design_print(FILE *out, const json_t *headline);
