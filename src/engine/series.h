/* The series of a run: what a step's passes add up, what follows from that, and its names. */
#pragma once

#include "engine/run_types.h"
#include "engine/stored_field.h"
#include "kernels/model/population/measure.h"
#include "kernels/model/population/population_state.h"
#include "world/accounts.h"

/* What the passes of one step add up, in the back end's memory. */
typedef struct {
    kz_sums sums;
    kz_event_counts events;
    float window_maxima[2];
    kz_alarms alarms;
    kz_sums subtotals[]; /* kz_subtotal_count of them */
} kz_step_record;

/* The population's series in one step. What has no value, such as the centroid of nothing, is NaN.
 * Management's series vary in number, so they lie beside these as a row of kz_account. */
typedef struct {
    uint64_t total, occupied;
    double mean, variance;
    double centroid_x, centroid_y; /* in the grid's coordinates */
    double window_mean_max, window_variance_max;
    uint64_t subtotals[KZ_MAX_SUBTOTALS];
    kz_event_counts events;
} kz_series;

/* One series of either kind. */
typedef struct {
    kz_result_series series;
    bool per_step; /* it counts what happened in a step, so steps may be added together */
    bool in_accounts;
    size_t offset; /* in kz_series, or in a row of accounts */
} kz_series_field;

/* Goes through the series of a result in their order: `*place` starts at 0, and the answer is false
 * after the last. */
bool kz_next_series(kz_series_field *field, int *place, const kz_scenario *scenario,
                    const kz_world *world);

/* In the step that has those series and accounts. */
kz_account kz_series_value(const kz_series_field *field, const kz_series *series,
                           const kz_account *accounts);

/* 0 if the scenario has one stage with no name. */
int kz_listed_stages(const kz_scenario *scenario);

/* Those stages, and then the kinds of host and the other species. */
int kz_subtotal_count(const kz_scenario *scenario);

/* Whether nobody of any stage of the top-level population is left. */
bool kz_is_eradicated(const kz_series *series, const kz_scenario *scenario);

typedef struct {
    const char *name;
    const char *kind; /* how its description begins */
} kz_subtotal;

kz_subtotal kz_subtotal_at(const kz_scenario *scenario, int index);

size_t kz_record_bytes(const kz_scenario *scenario);

kz_series kz_series_of(const kz_step_record *record, const kz_scenario *scenario,
                       const kz_world *world);

/* These visit each member of the records or accounts as a field, from step 0 to `step`. */
bool kz_visit_records(kz_field_visitor visitor, const kz_scenario *scenario, void *records,
                      int step);
bool kz_visit_accounts(kz_field_visitor visitor, const kz_scenario *scenario, const kz_world *world,
                       void *accounts, int step);
