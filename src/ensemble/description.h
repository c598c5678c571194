/* What a result says of a run, its maps and its layers. The window and the library say the
 * same. */
#pragma once

#include "engine/run.h"
#include "result/result.h"

/* The caller frees the header, which starts zeroed. */
bool kz_describe_run(kz_result_header *header, const kz_scenario *scenario, const kz_world *world,
                     const kz_backend *backend, kz_error *error);

/* False if the run has no such map. */
bool kz_describe_map(kz_result_map *entry, const kz_scenario *scenario, const kz_run *run,
                     kz_map map);
kz_result_map kz_describe_layer(const char *name);
