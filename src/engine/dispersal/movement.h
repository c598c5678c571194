/* The movement of a run's stages. */
#pragma once

#include "engine/run_internals.h"

/* Of the back end's memory, beside the state. */
size_t kz_movement_bytes(const kz_scenario *scenario, const kz_population *population,
                         const kz_world *world);

bool kz_movement_open(kz_run *run, kz_error *error);
void kz_movement_close(kz_run *run);

/* Takes each stage's movers from their cells, and adds them to `incoming` where they arrive. */
bool kz_move_stages(kz_run *run, kz_error *error);
