/* Whether a random layer's distribution can have its mean and standard deviation. */
#pragma once

#include "scenario/uses.h"
#include "world/layers/landscape.h"

/* For those of one quantity, in the landscape's step. */
bool kz_check_random_layers(const kz_landscape *landscape, const kz_world *world, kz_use use,
                            const kz_notes *notes, kz_error *error);
