/* An annex for those who show it. */
#pragma once

#include "io/annex.h"
#include "io/json.h"

/* Each array by name, as a list or a list of rows. An axis that is longer than `most_rows`, or
 * across than `most_cols`, is thinned evenly. */
json_t *kz_annex_json(const kz_annex *annex, size_t most_rows, size_t most_cols);
