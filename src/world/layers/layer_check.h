/* Refuses a layer whose gaps would have to become numbers, or whose dates a step cannot combine. */
#pragma once

#include "world/layers/landscape.h"

typedef struct kz_layer_check kz_layer_check;

/* Checks the layers as they are at the start. `notes` must not be NULL. */
kz_layer_check *kz_layer_check_begin(const kz_world *world, const kz_scenario *scenario,
                                     const kz_notes *notes, kz_error *error);
void kz_layer_check_end(kz_layer_check *check);

/* For the landscape that reads the later dates. */
const kz_band_inspector *kz_layer_check_inspector(const kz_layer_check *check);

/* After that landscape has gone to `step`. */
bool kz_layer_check_step(kz_layer_check *check, const kz_landscape *landscape, int step,
                         kz_error *error);
