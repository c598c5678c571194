/* Lets a scenario's replicates go on from a calibration's states. */
#pragma once

#include "result/fitted_states.h"
#include "world/start_states.h"
#include "world/world.h"

/* What one of a state's maps counts. The stage may be KZ_HOSTS_KILLED. */
typedef struct {
    int population, stage;
} kz_state_map;

enum { KZ_MAX_STATE_MAPS = KZ_MAX_POPULATIONS * (KZ_MAX_STAGES + 1) };

/* Gives their number. The top level's stages come first, on each of its kinds of host in turn. */
int kz_list_state_maps(const kz_scenario *scenario, kz_state_map maps[KZ_MAX_STATE_MAPS]);

/* Fills in all that the states of that scenario at that step have in common. */
bool kz_fitted_states_begin(kz_fitted_states *states, const kz_scenario *scenario,
                            const kz_world *world, int step, kz_error *error);

/* It must not move while a world has its `start`. */
typedef struct {
    kz_start_states start;
    const kz_fitted_states *states;
    const int *samples; /* replicate r has that at r modulo `count` */
    int count;
    int first_row, first_col, cols; /* where the states' grid begins on the world's; its width */
    int first_map[KZ_MAX_POPULATIONS], killed_map[KZ_MAX_POPULATIONS]; /* -1 if there is none */
} kz_fitted_start;

/* For a world with the states' own grid and steps. What the arguments point to must outlive it. */
void kz_fitted_start_init(kz_fitted_start *self, const kz_fitted_states *states,
                          const kz_scenario *scenario, const int *samples, int count);

/* For any other. Gives the world its `start` if the states suit it, and says what becomes of them.
 * `file` is the calibration's. The cells that it knew of join the baseline of later observations.
 */
bool kz_fitted_start_offer(kz_fitted_start *self, const kz_result *file,
                           const kz_scenario *scenario, kz_world *world, const kz_notes *notes,
                           kz_error *error);
