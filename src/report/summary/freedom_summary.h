/* What clear surveys prove, and when the entries that wait for them stop. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

#include <stdio.h>

/* Adds to a plan's outcomes what the result has of these:
 *   stops: {ENTRY: {probability, step, date, still_present: {mean, low, high}}}
 *   freedom: {survey_steps, by_stopping_rule, none, all, clear_for_95, clear_for_99}
 * `none` and `all` are the chance without clear surveys, and with the most that are known. */
bool kz_freedom_add(kz_result *result, json_t *outcomes, kz_error *error);

void kz_freedom_print(FILE *out, json_t *outcomes, bool several);
