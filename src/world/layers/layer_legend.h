/* What a layer's role means for the shapes of a vector file. */
#pragma once

#include "io/vector/vector.h"
#include "scenario/scenario.h"

/* All but the recoding and the search for fill values. */
kz_legend kz_layer_legend(const kz_layer_spec *layer, float background);

kz_vector_source kz_layer_vector(const kz_layer_spec *layer);
