/* From a scenario's `forecast` group and its world to the history that is fitted. */
#pragma once

#include "study/forecast/input/loaded_history.h"
#include "world/world.h"

/* The scenario must have a `forecast`. Free the history also after a failure. */
bool kz_history_load(kz_loaded_history *loaded, const kz_scenario *scenario, const kz_world *world,
                     const kz_notes *notes, kz_error *error);
