/* A result's zones. The axis `zone` has what follows `occupied_` in their series, such as
 * "province_7", and `zone_name` what people call them. */
#pragma once

#include "base/json.h"
#include "result/reader.h"
#include "world/accounts.h"

void kz_add_zones(kz_arrays *arrays, size_t count, char *const *keys, char *const *names);

/* Adds both for all the scenario's zones, if it has any. */
void kz_describe_zones(kz_arrays *arrays, const kz_scenario *scenario, const kz_world *world);

void kz_copy_zones(kz_arrays *arrays, const kz_result *from);

/* {ZONE: name}; empty for a result without them. */
json_t *kz_zone_names(const kz_result *result);
