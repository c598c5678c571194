/* Whether Markov chains have mixed: split R-hat, and the effective sample size. */
#pragma once

#include "base/error.h"

enum { KZ_MAX_CHAINS = 8 };

typedef struct {
    double r_hat, effective_size;
    double sd; /* over all chains */
} kz_convergence;

/* Each chain has `length` values, at least 8, each `stride` from the last. If all are equal, R-hat
 * is infinite and the size 0. */
kz_convergence kz_convergence_of(const double *const *chains, int chain_count, size_t length,
                                 size_t stride);
