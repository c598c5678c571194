/* Sobol indices: the shares of an output's variance that each parameter explains. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* With a 90% percentile bootstrap interval. NaN where the output does not vary. */
typedef struct {
    double value, q05, q95;
} kz_index;

typedef struct {
    kz_index first_order, total;
} kz_sensitivity;

/* Saltelli's design. Fills `samples` blocks of `parameters` + 2 points in the unit cube: A, B, and
 * then A with each coordinate in turn taken from B. A and B are a Sobol sequence, with a random
 * digital shift. */
bool kz_sobol_design(double *points, int samples, int parameters, uint64_t seed, kz_error *error);

/* From the outputs at those points. A sample with a NaN in it is left out. */
bool kz_sobol_indices(const double *outputs, int samples, int parameters, uint64_t seed,
                      kz_sensitivity *indices, kz_error *error);

typedef struct {
    int parameters;
    const int *levels; /* of each; the last changes fastest from point to point */
    int replicates;    /* outputs in a row at each point */
} kz_factorial;

/* Of the mean over replicates, in a full factorial design. The intervals need several replicates.
 */
bool kz_factorial_indices(const double *outputs, kz_factorial grid, uint64_t seed,
                          kz_sensitivity *indices, kz_error *error);
