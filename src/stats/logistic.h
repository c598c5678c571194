/* Logistic regression on groups of cases, with a normal prior that keeps every fit finite. */
#pragma once

#include "stats/generator.h"

enum { KZ_MAX_TERMS = 6 };

/* Cases with the same terms. */
typedef struct {
    double terms[KZ_MAX_TERMS];
    double cases, events;
} kz_case_group;

typedef struct {
    int terms;
    double coefficients[KZ_MAX_TERMS];          /* the posterior's mode */
    double factor[KZ_MAX_TERMS * KZ_MAX_TERMS]; /* Cholesky's, of the precision there */
} kz_logistic;

/* Uses the first `terms` of each group, which are finite. Each coefficient's prior has the mean 0
 * and the standard deviation `prior_sd`. */
kz_logistic kz_logistic_fit(const kz_case_group *groups, size_t count, int terms, double prior_sd);

double kz_logistic_chance(const kz_logistic *fit, const double *terms);

/* The fit with coefficients drawn from the normal approximation to their posterior. */
kz_logistic kz_logistic_draw(const kz_logistic *fit, kz_generator *generator);
