/* Queues the passes of cell_pass.h for a run. */
#pragma once

#include "engine/run_internals.h"
#include "kernels/model/dispersal/jump_pass.h"

/* Runs the run's pass as `kind`, on the live tiles or on all. */
void kz_run_pass(kz_run *run, kz_pass_kind kind, bool live_only);

/* The same on any extent, and on the tiles that `only` flags unless it is NULL. */
void kz_run_pass_over(kz_run *run, kz_pass_kind kind, kz_shape extent, const uint8_t *only);

/* The same with a lane for each entry of a list. */
void kz_run_pass_over_list(kz_run *run, kz_pass_kind kind, size_t count);

/* Those stages of the run's population, each with that weight, which `terms` must have room for. */
void kz_list_stages(const kz_run *run, uint32_t stages, kz_field weight, kz_terms *terms);

/* Fills in where they land, and the population. */
void kz_launch_jumps(kz_run *run, kz_jump_pass jump_pass);

/* Launches the jumps of the run's plan of dispersal. FFT dispersal has launched its own for all but
 * the attracted entries. */
void kz_launch_planned_jumps(kz_run *run, kz_parents parents, bool after_fft);

/* Fills KZ_STATE_HOSTS. */
void kz_map_living_hosts(kz_run *run);

/* Empties a map, and marks the cells that are outside in the first stage's. */
void kz_blank_map(kz_run *run, int name, const uint8_t *only);

/* Flags every tile of every population as live, until the next step has looked at each. */
bool kz_flag_all_tiles(kz_run *run, kz_error *error);

/* kz_upload_map for counts, in which UINT32_MAX is outside. The field `flags` then flags the tiles
 * that hold anyone, and no others. */
bool kz_upload_counts(kz_run *run, kz_plane plane, uint32_t padding, kz_state_name flags,
                      kz_strip_filler *fill, const void *source, kz_error *error);

/* The population's rates are right only in the tiles that these have filled in the step: the live
 * ones, and those that a fused update will visit. */
void kz_fill_live_rates(kz_run *run);
void kz_fill_update_rates(kz_run *run, const kz_update *update);
