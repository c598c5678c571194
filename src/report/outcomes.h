/* A plan's outcomes, from a result's series, and how plans differ replicate by replicate. */
#pragma once

#include "base/json.h"
#include "result/reader.h"

/* {area_grows, area_shrinks, lost_crowding}: the shares of replicates that end with more and with
 * fewer occupied cells than they began with, and the mean of all movers that found no room. */
json_t *kz_trend(kz_result *result, kz_error *error);

/* The name of the other species, or of the kind of host, whose total that is; or NULL. */
const char *kz_species_of(const kz_result_series *series);
const char *kz_host_kind_of(const kz_result_series *series);

/* Whether it counts the top-level population, or a part of that. Stages that the analysis leaves
 * out count too: a seed bank is no eradication. */
bool kz_is_total_of_pest(const kz_result_series *series);

/* {probability, step, date}: the share of replicates that have one of the steps, and their median.
 * It reorders them. */
json_t *kz_median_moment(const kz_result *result, double *steps, size_t count);

/* "in 40% of replicates, half of them by step 7" */
void kz_print_arrival(FILE *out, const json_t *arrival, bool several);

bool kz_is_managed(const kz_result *result);

/* {eradicated, cost, removed, impacts: {NAME}, escapes: {NAME}}: shares of the replicates and means
 * of sums over the run. An escape is an arrival beyond the quarantine. */
json_t *kz_outcomes(kz_result *result, kz_error *error);

/* {ZONE: {name, probability, step, date, occupied_at_start, area_at_start, area}}: the share of
 * replicates that reach each zone, the median of when they do, whether all begin there, and the
 * mean km2 occupied there at the start and the end. */
json_t *kz_zone_arrivals(kz_result *result, kz_error *error);

/* {pairs, shared_draws, differences: [{name, mean, low, high}]}: `plan` less `baseline`, with 95%
 * intervals. Results of different grids or lengths give {obstacle}, which says why. */
json_t *kz_paired_differences(kz_result *baseline, kz_result *plan, kz_error *error);
