/* The options with which forecast writes a scenario for a file of records. */
#pragma once

#include "api/commands/record_options.h"
#include "api/commands/starter_options.h"
#include "study/forecast/setup/scenario_text.h"

extern const kudzu_option_help kz_forecast_option_table[];

typedef struct {
    kz_forecast_request request; /* all but the scenario's path */
    kz_grid_wishes wishes;
    /* What those point to. */
    kz_record_options records;
    double codes[KZ_MOST_CODES], bounds[4];
    const char *covariates[KZ_MAX_COVARIATES], *effort[KZ_MAX_EFFORT_LAYERS];
    const char *treated[KZ_MAX_TREATED_LAYERS], *outlines[KZ_MAX_OUTLINES];
} kz_forecast_options_given;

/* Whether the operand is a scenario, and not records. */
bool kz_forecast_takes_scenario(const kz_call *call);

/* A scenario says all that these options would. */
bool kz_forecast_options_refuse(const kz_call *call, kz_error *error);

/* `options` starts zeroed, and must stay where it is. Free its `records` also after a failure. */
bool kz_forecast_options_read(kz_forecast_options_given *options, const kz_call *call,
                              kz_error *error);
