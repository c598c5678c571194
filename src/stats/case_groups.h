/* Gathers cases whose terms are nearly the same, so that a regression on millions of them costs
 * what one on thousands does. A group has the mean terms of its cases, which leaves an error of the
 * second order in the width of its bin. */
#pragma once

#include "base/error.h"
#include "stats/logistic.h"

/* Starts as {0}. The groups are in the order of their first cases. */
typedef struct {
    kz_case_group *groups;
    size_t count;

    uint64_t *bins;  /* of each group */
    uint32_t *slots; /* a hash table of 1 + the groups' indices, twice as long as `room` */
    size_t room;
} kz_case_groups;

/* Each of the KZ_MAX_TERMS terms spans less than 50 over all cases, as logarithms do. */
bool kz_case_groups_add(kz_case_groups *all, const double *terms, bool happened, kz_error *error);

/* Turns the sums of terms into means, after the last case. */
void kz_case_groups_finish(kz_case_groups *all);

void kz_case_groups_free(kz_case_groups *all);
