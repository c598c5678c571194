/* Refuses a layer that was averaged onto the grid, where the mean may not be what is meant. */
#pragma once

#include "world/layers/layer_reader.h"

/* After `reader` has read the slice into `values`. */
bool kz_check_averaged(const kz_layer_reader *reader, const kz_slice *slice, const float *values,
                       const kz_notes *notes, kz_error *error);
