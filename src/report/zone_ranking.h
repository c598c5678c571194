/* A run's or a forecast's zones, with those most at risk first. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

bool kz_has_zones(const kz_result *result);

/* A list of a forecast's zones as in its headline, or of a run's as in kz_zone_arrivals, each with
 * its `zone`. Those that are free at the start lead, by the chance that they are reached and then
 * by how soon. The others follow, by the area that they lose. */
json_t *kz_zone_ranking(kz_result *result, kz_error *error);
