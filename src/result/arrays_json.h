/* Labelled arrays as JSON, for summaries and the report. */
#pragma once

#include "base/json.h"
#include "result/arrays.h"

/* Each array by name, as a list or a list of rows. An axis that is longer than `most_rows`, or
 * across than `most_cols`, is thinned evenly. A calibration's states are left out. */
json_t *kz_arrays_json(const kz_arrays *arrays, size_t most_rows, size_t most_cols);
