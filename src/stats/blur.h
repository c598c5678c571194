/* Gaussian blur of a map. */
#pragma once

#include "base/error.h"

/* In place. The standard deviations are in columns and rows, and the Gaussian ends at four of them.
 * Beyond the map all is 0. */
bool kz_blur(float *map, int rows, int cols, double across, double down, kz_error *error);
