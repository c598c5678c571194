/* The `forecast` group: which records and layers `kudzu forecast` is fitted to. */
#pragma once

#include "scenario/scenario.h"

enum {
    KZ_MAX_COVARIATES = 16,
    KZ_MAX_EFFORT_LAYERS = 8,
    KZ_MAX_TREATED_LAYERS = 64,
    KZ_MAX_HORIZON = 50
};

typedef enum { KZ_VISITS_BY_ABSENCES, KZ_VISITS_NO, KZ_VISITS_YES } kz_visits_choice;

/* A layer, or the records of related species. */
typedef struct {
    const char *name;
    int layer; /* KZ_NO_LAYER with records */
    kz_records_spec records;
} kz_effort_spec;

/* Layers are indices into the scenario's, or KZ_NO_LAYER. */
typedef struct kz_forecast_spec {
    kz_records_spec records; /* no file with `first_year`; never has an `until` */
    int first_year, regions, habitat;
    int covariates[KZ_MAX_COVARIATES], covariate_count;
    kz_effort_spec effort[KZ_MAX_EFFORT_LAYERS];
    int effort_count;
    int treated[KZ_MAX_TREATED_LAYERS], treated_count;
    kz_visits_choice visits;

    kz_date start, until; /* KZ_NO_DATE if not given */
    int year_starts;      /* a month */
    kz_duration step_length;
    int horizon; /* in steps */

    bool has_run; /* the scenario also has a `time` to simulate */
    char source[256];
} kz_forecast_spec;

/* Whether it has a `forecast`, and no `time` to simulate. */
static inline bool kz_is_forecast_alone(const kz_scenario *scenario) {
    return scenario->forecast && !scenario->forecast->has_run;
}
