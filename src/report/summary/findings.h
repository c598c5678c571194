/* The headline of what a result holds beside maps and series: scores, a posterior, sensitivities.
 */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* Adds `observations`, `parameters` or `sensitivity` to a headline, as far as the result has them.
 */
void kz_findings_add(const kz_result *result, json_t *headline);
void kz_findings_print(FILE *out, const json_t *headline);
