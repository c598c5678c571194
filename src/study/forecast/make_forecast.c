#include "study/forecast/forecast.h"

#include "study/forecast/backtest/comparison.h"
#include "study/forecast/backtest/verdict.h"
#include "study/forecast/fit/samples.h"
#include "study/forecast/fit/zone_risk.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    BACKTEST_ORIGINS = 5,
    LEAST_PERIODS = 3,
    LEAST_NEW_CELLS = 10,
    LEAST_NEW_REGIONS = 5,
    CHAINS = 4,
    BACKTEST_CHAINS = 2
};

/* The first fit is the forecast's own, and each next one is from a period earlier. */
typedef struct {
    const kz_history *history;
    const kz_forecast_options *options;
    kz_landscape land;
    kz_fit fits[1 + BACKTEST_ORIGINS];
    int fit_count;
    kz_rivals *rivals;
    kz_stacking stacking;
    kz_watch watch;
} work;

/* Maps are averaged over more draws than the result keeps, where those are cheap. */
static kz_fit_plan plan_for(const kz_history *history, const kz_forecast_options *options,
                            bool backtest) {
    double cells = (double)history->records.rows * history->records.cols;
    int draws = (int)fmin(2000, fmax(200, 5e7 / cells));
    if (backtest)
        return (kz_fit_plan){BACKTEST_CHAINS, draws / 2, 1.1, 30, 1000, 2000, 3e6};
    return (kz_fit_plan){
        CHAINS, draws > options->replicates ? draws : options->replicates, 1.05, 120, 3000, 30000,
        1.1e7};
}

size_t kz_forecast_bytes(const kz_history *history, const kz_forecast_options *options) {
    size_t cells = (size_t)history->records.rows * history->records.cols;
    size_t sites = history->records.regions ? (size_t)history->records.region_count : cells;
    size_t periods = history->horizon + 1;
    size_t steps = history->origin - kz_first_period_of_fit(history->origin) + 1;
    size_t backtests = steps - 1 < BACKTEST_ORIGINS ? steps - 1 : BACKTEST_ORIGINS;
    size_t draws = plan_for(history, options, false).draws +
                   backtests * plan_for(history, options, true).draws;
    size_t kept = draws * 2 * (sites / 8 + sizeof(kz_model_parameters)) +
                  sites * 4 * (4 + history->covariate_count) +
                  sites * (1 + backtests) * (5 + 4 * steps * history->effort_count) +
                  (history->records.regions ? 64 * cells : 0);
    size_t fitting =
        (CHAINS + backtests * BACKTEST_CHAINS) * kz_chain_bytes(sites, cells, (int)steps);
    size_t predicting = cells * (12 * (steps + backtests) + 32 * periods + options->replicates / 8 +
                                 sizeof(float) * history->covariate_count + 60) +
                        (size_t)omp_get_max_threads() * (30 * sites + 4 * cells);
    return kept + (fitting > predicting ? fitting : predicting);
}

static bool has_enough(const kz_landscape *land, int origin, int least_periods) {
    int first = kz_first_period_of_fit(origin);
    return origin - first + 1 >= least_periods &&
           kz_new_sites(land, first, origin) >=
               (land->sites.regions ? LEAST_NEW_REGIONS : LEAST_NEW_CELLS);
}

static bool check_enough(const kz_landscape *land, kz_error *error) {
    int origin = land->history->origin;
    int first = kz_first_period_of_fit(origin);
    bool regions = land->sites.regions;
    if (origin + 1 < LEAST_PERIODS)
        return kz_refuse(error,
                         "too few years to forecast from: the records up to `until` span %d, and "
                         "telling spread from discovery needs at least %d",
                         origin + 1, LEAST_PERIODS);
    if (!has_enough(land, origin, LEAST_PERIODS))
        return kz_refuse(error,
                         "too few %s to forecast from: %d were first recorded in the last %d "
                         "years up to `until`, and a fit needs at least %d%s",
                         regions ? "regions" : "cells", kz_new_sites(land, first, origin),
                         origin - first, regions ? LEAST_NEW_REGIONS : LEAST_NEW_CELLS,
                         regions ? "" : "; smaller cells may tell more places apart");
    return true;
}

static int horizon_of(const work *w, int fit) {
    return fit == 0 ? w->history->horizon : fit < KZ_BACKTEST_HORIZON ? fit : KZ_BACKTEST_HORIZON;
}

static bool fit_all(work *w, kz_error *error) {
    const kz_history *history = w->history;
    for (int back = 0; back <= BACKTEST_ORIGINS && has_enough(&w->land, history->origin - back, 2);
         back++)
        if (!kz_fit_init(&w->fits[w->fit_count++], &w->land, history->origin - back,
                         plan_for(history, w->options, back > 0), w->options->seed, error))
            return false;
    kz_watch_stage(&w->watch, 0.85, 0);
    if (!kz_fits_run(w->fits, w->fit_count, &w->watch, error))
        return false;
    double periods = 0;
    for (int i = 0; i < w->fit_count; i++)
        periods += w->fits[i].plan.draws * (horizon_of(w, i) + 1);
    kz_watch_stage(&w->watch, 1, periods);
    return true;
}

static bool backtest_all(work *w, kz_forecast *forecast, kz_error *error) {
    forecast->backtests = kz_allocate((size_t)BACKTEST_ORIGINS * KZ_BACKTEST_HORIZON,
                                      sizeof *forecast->backtests, error);
    if (!forecast->backtests)
        return false;
    if (w->fit_count > 1) {
        w->rivals =
            kz_rivals_create(&w->history->records, w->fits[w->fit_count - 1].evidence.first_period,
                             w->history->origin, error);
        if (!w->rivals)
            return false;
    }
    bool ok = true;
    for (int i = w->fit_count - 1; ok && i > 0; i--) {
        kz_prediction_request request = {.horizon = horizon_of(w, i), .seed = w->options->seed};
        kz_prediction prediction;
        ok = kz_predict(&prediction, &w->fits[i], &request, &w->watch, error) &&
             kz_backtest_origin(&w->fits[i], &prediction, request.horizon, w->rivals, &w->stacking,
                                forecast, error);
        kz_prediction_free(&prediction);
        kz_fit_free(&w->fits[i]);
    }
    kz_stacking_weights(&w->stacking, w->history->origin, forecast->weights);
    return ok;
}

static bool take_maps(const work *w, kz_forecast *forecast, kz_prediction *prediction,
                      kz_error *error) {
    const kz_sites *sites = &w->land.sites;
    size_t periods = w->history->horizon + 1;
    forecast->probability = kz_allocate(periods * sites->cells, sizeof(float), error);
    forecast->probability_recorded = kz_allocate(periods * sites->cells, sizeof(float), error);
    if (!forecast->probability || !forecast->probability_recorded)
        return false;
    for (size_t ahead = 0; ahead < periods; ahead++) {
        kz_map_of_sites(sites, prediction->colonised + ahead * prediction->units,
                        forecast->probability + ahead * sites->cells);
        kz_map_of_sites(sites, prediction->recorded + ahead * prediction->units,
                        forecast->probability_recorded + ahead * sites->cells);
    }
    forecast->new_cells = prediction->new_sites;
    forecast->undetected_cells = prediction->undetected;
    prediction->new_sites = prediction->undetected = NULL;
    return true;
}

static bool look_ahead(work *w, kz_forecast *forecast, kz_error *error) {
    const kz_forecast_options *options = w->options;
    const kz_fit *fit = &w->fits[0];
    if (!kz_take_samples(forecast, fit, options->replicates, error))
        return false;
    kz_prediction_request request = {.horizon = w->history->horizon,
                                     .seed = options->seed,
                                     .zone_count = options->zone_count,
                                     .states = forecast->posterior.colonised,
                                     .state_count = options->replicates};
    kz_zone_member *members =
        kz_zone_members(&w->land.sites, options, &request.member_count, error);
    request.members = members;
    kz_prediction prediction = {0};
    bool ok =
        members && kz_predict(&prediction, fit, &request, &w->watch, error) &&
        kz_pool_prediction(fit, &prediction, request.horizon, w->rivals, forecast->weights,
                           &w->watch, error) &&
        take_maps(w, forecast, &prediction, error) &&
        kz_take_zone_risk(forecast, &prediction, &w->land.sites, options, request.horizon, error);
    kz_prediction_free(&prediction);
    free(members);
    return ok;
}

bool kz_forecast_make(kz_forecast *forecast, const kz_history *history,
                      const kz_forecast_options *options, kz_error *error) {
    *forecast = (kz_forecast){0};
    if (options->replicates > KZ_MAX_DRAWS)
        return kz_refuse(error, "a forecast takes at most %d replicates", KZ_MAX_DRAWS);
    work *w = kz_allocate(1, sizeof *w, error);
    if (!w)
        return false;
    w->history = history;
    w->options = options;
    w->watch.carry_on = options->carry_on;
    w->watch.listener = options->listener;
    kz_mixing mixing;
    bool ok = kz_landscape_init(&w->land, history, error) && check_enough(&w->land, error) &&
              fit_all(w, error) && backtest_all(w, forecast, error) &&
              look_ahead(w, forecast, error) &&
              kz_check_mixing(&w->fits[0], forecast->new_cells, forecast->undetected_cells,
                              history->horizon, &mixing, error);
    if (ok)
        kz_give_verdict(forecast, mixing, history->records.regions);
    forecast->stopped = w->watch.stopped;
    for (int i = 0; i < w->fit_count; i++)
        kz_fit_free(&w->fits[i]);
    if (w->rivals)
        kz_rivals_free(w->rivals);
    kz_stacking_free(&w->stacking);
    kz_landscape_free(&w->land);
    free(w);
    return ok;
}
