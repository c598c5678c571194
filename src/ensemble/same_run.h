/* Whether a run or a study may go on from what an earlier one left. */
#pragma once

#include "result/result.h"
#include "scenario/scenario.h"

/* What is known of the earlier one. */
typedef struct {
    const char *path;               /* of its result or checkpoint, for messages */
    const kz_result_header *header; /* its scenario's text, and its inputs' checksums */
    bool begun_by_0_1;
} kz_earlier_run;

/* Refuses, naming the first difference, unless `command` would give the same datasets from
 * `scenario` and its `inputs`. The layers, zones and impacts must be in the earlier order. */
bool kz_is_same_run(kz_earlier_run earlier, const char *command, const kz_scenario *scenario,
                    const kz_input_file *inputs, int input_count, kz_error *error);

/* Whether a key of the top level means what it did in the earlier text: the first `count` entries
 * of a list, or all of it. Files are not compared. */
enum { KZ_ALL_ENTRIES = -1 };
bool kz_has_same_entries(const char *earlier_text, const kz_scenario *scenario, const char *name,
                         int count);

/* The order of layers, zones and impacts means nothing, but inputs and saved state follow it. If
 * the scenario of `earlier_text` has another, `*reordered` gets this one in that order, and else
 * NULL. `scenario` must outlive it. */
bool kz_scenario_in_earlier_order(kz_scenario *scenario, const char *earlier_text,
                                  kz_scenario **reordered, kz_error *error);
