/* What a search for plans found: the best for each budget. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* Adds {goal, budget_key, best, plans, runs, replicates}, if the result is a search's. One with an
 * `eradication_target` also has `closest`, for the budgets in which no plan reaches it. */
void kz_winners_add(const kz_result *result, json_t *summary);

/* Prints those, if it has them. A winner may have gained a `file`. */
void kz_winners_print(FILE *out, const json_t *summary);
