/* The area under the ROC curve, as the Mann-Whitney statistic. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    double value; /* NaN leaves the case out */
    bool happened;
} kz_case;

typedef struct {
    size_t count;
    kz_case (*at)(const void *context, size_t index);
    const void *context;
    uint64_t events, others; /* how many of those with a value happened, and did not */
} kz_cases;

/* The chance that an event outranks another case, a tie counting half. NaN without both kinds. */
bool kz_auc(const kz_cases *cases, double *auc, kz_error *error);
