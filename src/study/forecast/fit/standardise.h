/* Puts layers on the scale that the priors of their coefficients assume. */
#pragma once

#include "base/error.h"

/* In place, over all the maps together: a logarithm if the values are skewed and none is negative,
 * and then mean 0 and standard deviation 1. NaN, and all of a constant layer, becomes 0. The result
 * does not depend on the layer's unit. */
bool kz_standardise(float *const *maps, int map_count, size_t cells, kz_error *error);
