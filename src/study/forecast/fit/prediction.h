/* Simulates a fit's draws onward from its origin. It averages each period's chances, not their
 * outcomes, so that small probabilities are right. */
#pragma once

#include "study/forecast/fit/fit.h"

enum { KZ_MAX_DRAWS = 100000 };

/* Each site of a zone is listed once. */
typedef struct {
    int32_t site, zone;
} kz_zone_member;

typedef struct {
    int horizon;
    uint64_t seed;
    const kz_zone_member *members;
    size_t member_count;
    int zone_count;

    /* If given, it gets a bit for each cell at the origin, for each of the first draws. */
    uint8_t *states;
    int state_count;
} kz_prediction_request;

typedef struct {
    /* By period from the origin on, and then by site and after those by zone. */
    float *colonised, *recorded;
    size_t units;

    /* By draw, and period from the origin on. */
    uint64_t *new_sites, *undetected;
} kz_prediction;

/* It adds a draw's periods to the watch, for each draw. Free it also after a failure. */
bool kz_predict(kz_prediction *prediction, const kz_fit *fit, const kz_prediction_request *request,
                kz_watch *watch, kz_error *error);
void kz_prediction_free(kz_prediction *prediction);
