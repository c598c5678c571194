/* Whether a run may go on from what an earlier one left. */
#pragma once

#include "result/result.h"

/* Refuses, naming the first difference, unless `now` would give the same datasets as the run that
 * left `path`. `by_0_1` says that version 0.1 began that run. */
bool kz_is_same_run(const kz_result_header *before, bool by_0_1, const kz_result_header *now,
                    const char *path, kz_error *error);
