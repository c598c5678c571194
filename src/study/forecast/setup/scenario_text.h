/* Writes a forecast's commented scenario. */
#pragma once

#include "study/forecast/setup/chosen_grid.h"
#include "study/forecast/setup/habitat_sample.h"
#include "study/starter/starter.h"

/* A map of regions, and its attribute or table of names. */
typedef struct {
    const char *file, *names;
} kz_named_map;

/* What the user asks for. Paths are as in kz_starter, and all but its own may be NULL. */
typedef struct {
    kz_starter starter;     /* the scenario's path, the records and the habitat */
    const char *first_year; /* in place of the records' file */
    kz_words covariates, effort, treated, outlines;
    kz_named_map regions, zones;
    const char *title, *start, *step_length;
    double years; /* 0 if not given */
    kz_visits_choice visits;
} kz_forecast_request;

/* What has been settled since. */
typedef struct {
    uint64_t seed;
    int replicates;
    const kz_grid_spec *grid;    /* NULL to leave it out */
    const char *like;            /* the name of its layer */
    kz_basemap_part zones;       /* unless the request has zones or regions */
    kz_undeclared_nodata nodata; /* of the habitat */
} kz_forecast_choices;

/* The caller frees the text. */
char *kz_forecast_scenario_text(const kz_forecast_request *request,
                                const kz_forecast_choices *choices, kz_error *error);
