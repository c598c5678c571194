/* Stages with a duration. Their cohorts follow the counts only when these functions say so, and
 * between two such times a cell may have gains or losses, but not both. Without such a stage, they
 * do nothing. */
#pragma once

#include "engine/run_internals.h"

void kz_want_cohorts(kz_state *state, const kz_scenario *scenario, const kz_population *population);
void kz_empty_cohorts(kz_run *run);
void kz_begin_step_of_cohorts(kz_run *run);

/* Before a pass that adds individuals, or one that takes some at random. A step ends with the
 * first.
 */
void kz_before_gains(kz_run *run);
void kz_before_losses(kz_run *run);

/* After a pass that may have emptied some cells, though it had gains in others. */
void kz_note_emptied_cells(kz_run *run);

/* Their survival and progress. It tells the cycle who is ready to advance. */
bool kz_age_stages(kz_run *run, kz_life_cycle *cycle, kz_error *error);
