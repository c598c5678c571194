/* The surveys and treatments of one step, in the order in which they happen. */
#pragma once

#include "scenario/management.h"

/* Years of a budget that can be open in one step. */
enum { KZ_BUDGET_SLOTS = 32 };

/* The `entry` of a visit to traps that are yet to be placed. It follows the surveys. */
enum { KZ_VISIT_ENTRY = INT16_MAX };

typedef struct {
    bool is_treatment; /* or else a survey */
    int entry;
    int repeat;      /* occasions of the same entry before it in the step */
    kz_period days;  /* of its occasion */
    kz_date day;     /* by which it is ordered; INT32_MAX is the end of the step */
    int budget_slot; /* of the period that pays for it */
} kz_event;

/* Starts zeroed, and serves for one step after another. The caller frees `events`. */
typedef struct {
    const kz_schedule *visits; /* optional */
    kz_event *events;
    int count, room;
    uint32_t renewed_slots; /* a bit for each whose period begins in this step */
} kz_step_events;

bool kz_step_events_fill(kz_step_events *step_events, const kz_scenario *scenario, int step,
                         kz_error *error);

/* The last step with an entry that depends on what was found, or -1. */
int kz_last_response(const kz_scenario *scenario);

/* What a unit of money in that step is worth at the start. */
double kz_discount_factor(const kz_scenario *scenario, double rate, int step);

/* What may be spent from one slot; INFINITY without a budget. */
double kz_period_budget(const kz_budget *budget);

/* The `pooled_years` that the scenario's budget needs. */
double kz_years_to_pool(const kz_scenario *scenario);
