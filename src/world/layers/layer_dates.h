/* Lists a layer's bands with their days, from its keys and its files' own dates. */
#pragma once

#include "world/layers/timeline.h"

/* Later than any run, and safe to add to. */
enum { KZ_FOR_EVER = 100000000 };

/* Fills the slices of a zeroed timeline. Files whose given dates miss `wanted` are not opened. */
bool kz_list_slices(kz_timeline *timeline, const kz_layer_spec *layer, kz_period wanted,
                    const kz_notes *notes, kz_error *error);
