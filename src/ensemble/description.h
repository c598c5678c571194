/* What a result says of a run, its maps, layers and series. The window and the library say the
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

typedef struct {
    kz_result_series series;
    size_t offset; /* in kz_series */
} kz_series_field;

/* Goes through the scenario's series from 0; false after the last. */
bool kz_describe_series(kz_series_field *field, const kz_scenario *scenario, int index);
