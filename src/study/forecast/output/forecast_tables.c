#include "study/forecast/output/forecast_tables.h"

#include "result/reliability.h"
#include "result/zones.h"
#include "stats/summary.h"

#include <stdio.h>
#include <stdlib.h>

/* A table of zeros to fill in; NULL once the arrays have failed. `across` may be NULL. */
static double *add_table(kz_arrays *arrays, const char *name, const char *description,
                         const char *down, const char *across) {
    kz_arrays_numbers(arrays, name, description, down, across, &(double){0}, 0);
    return arrays->failed ? NULL : arrays->items[arrays->count - 1].numbers;
}

/* A label for each period up to the origin. One call of free releases them all. */
static const char **label_periods(const kz_forecast_result *result, kz_error *error) {
    size_t count = (size_t)result->history->origin + 1;
    const char **labels = (const char **)kz_allocate(count, sizeof(char *) + KZ_DATE_TEXT, error);
    for (size_t i = 0; labels && i < count; i++) {
        char *label = (char *)(labels + count) + i * KZ_DATE_TEXT;
        labels[i] = kz_period_label(result->periods, (int)i, label);
    }
    return labels;
}

static bool add_records(kz_arrays *arrays, const kz_history *history, const char *const *labels,
                        kz_error *error) {
    const kz_first_records *records = &history->records;
    kz_arrays_axis(arrays, "record_year", "year of the records", (size_t)history->origin + 1,
                   labels);
    double *counts =
        add_table(arrays, "recorded_cells", "recorded by its end", "record_year", NULL);
    bool *counted = kz_allocate((size_t)records->region_count, sizeof *counted, error);
    if (!counted)
        return false;
    for (size_t i = 0; counts && i < (size_t)records->rows * (size_t)records->cols; i++) {
        if (records->first[i] == KZ_NEVER || (records->regions && counted[records->regions[i]]))
            continue;
        counts[records->first[i]]++;
        if (records->regions)
            counted[records->regions[i]] = true;
    }
    for (int period = 1; counts && period <= history->origin; period++)
        counts[period] += counts[period - 1];
    free(counted);
    return true;
}

static void add_scores(kz_arrays *arrays, const kz_forecast *forecast) {
    static const char *const tables[][2] = {
        {"backtest_log_loss", "mean log loss, in nats"},
        {"backtest_brier", "mean squared error of the chances"},
        {"backtest_auc", "chance that a new cell outranks another"},
        {"backtest_expected", "new cells expected"},
        {"backtest_low", "5% point of the new cells"},
        {"backtest_high", "95% point of the new cells"}};
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) {
        double *values =
            add_table(arrays, tables[table][0], tables[table][1], "backtest", "method");
        for (int i = 0; values && i < forecast->backtest_count * KZ_METHODS; i++) {
            const kz_backtest *test = &forecast->backtests[i / KZ_METHODS];
            int method = i % KZ_METHODS;
            const kz_probability_scores *scores = &test->scores[method];
            values[i] = (double[]){scores->log_loss, scores->brier,     scores->auc,
                                   scores->expected, test->low[method], test->high[method]}[table];
        }
    }
}

static void add_reliability(kz_arrays *arrays, const kz_forecast *forecast) {
    kz_reliability sums[KZ_METHODS] = {0};
    for (int test = 0; test < forecast->backtest_count; test++)
        for (int method = 0; method < KZ_METHODS; method++)
            kz_reliability_add(&sums[method],
                               &forecast->backtests[test].scores[method].reliability);
    kz_arrays_reliability(arrays, "method", sums);
}

static bool add_backtests(kz_arrays *arrays, const kz_forecast *forecast, const char *const *labels,
                          kz_error *error) {
    kz_arrays_axis(arrays, "method", "way to forecast", KZ_METHODS, KZ_METHOD_NAMES);
    kz_arrays_numbers(arrays, "pool_weight", "share in probability_recorded", "method", NULL,
                      forecast->weights, 1);
    size_t count = (size_t)forecast->backtest_count;
    if (!count)
        return true;
    const char **origins = (const char **)kz_allocate(count, sizeof(char *), error);
    if (!origins)
        return false;
    for (size_t i = 0; i < count; i++)
        origins[i] = labels[forecast->backtests[i].origin];
    kz_arrays_axis(arrays, "backtest", "forecast from an earlier origin", count, NULL);
    kz_arrays_texts(arrays, "backtest_origin", "last year that it knew", "backtest", origins);
    free((void *)origins);
    double *ahead = add_table(arrays, "backtest_ahead", "steps forecast", "backtest", NULL);
    double *cells = add_table(arrays, "backtest_cells", "scored", "backtest", NULL);
    double *events =
        add_table(arrays, "backtest_new_cells", "of those, then recorded", "backtest", NULL);
    for (size_t i = 0; events && i < count; i++) {
        const kz_backtest *test = &forecast->backtests[i];
        ahead[i] = test->ahead;
        cells[i] = (double)test->scores[KZ_METHOD_MODEL].cases;
        events[i] = (double)test->scores[KZ_METHOD_MODEL].events;
    }
    add_scores(arrays, forecast);
    add_reliability(arrays, forecast);
    return true;
}

/* `sorted` has room for one parameter's samples. */
static void add_samples(kz_arrays *arrays, const kz_forecast *forecast, double *sorted) {
    const char *const axis = "parameter";
    size_t samples = (size_t)forecast->posterior.samples;
    size_t count = (size_t)forecast->parameter_count;
    kz_arrays_axis(arrays, "sample", "sample of the posterior", samples, NULL);
    kz_arrays_numbers(arrays, "weight", "share of the posterior", "sample", NULL,
                      &(double){1.0 / (double)samples}, 0);
    double *values = add_table(arrays, "posterior", "value of each parameter", "sample", axis);
    double *low = add_table(arrays, "parameter_q05", "5% point of the posterior", axis, NULL);
    double *median = add_table(arrays, "parameter_median", "median of the posterior", axis, NULL);
    double *high = add_table(arrays, "parameter_q95", "95% point of the posterior", axis, NULL);
    double *r_hat = add_table(arrays, "parameter_r_hat", "near 1 if the chains agree", axis, NULL);
    double *size = add_table(arrays, "parameter_effective_size",
                             "independent samples that the chains are worth", axis, NULL);
    for (size_t i = 0; size && i < count; i++) {
        const kz_fitted_parameter *parameter = &forecast->parameters[i];
        for (size_t sample = 0; sample < samples; sample++)
            sorted[sample] = values[sample * count + i] = parameter->samples[sample];
        kz_summary summary = kz_summarise(sorted, samples);
        low[i] = summary.q05;
        median[i] = summary.median;
        high[i] = summary.q95;
        r_hat[i] = parameter->r_hat;
        size[i] = parameter->effective_size;
    }
}

static bool add_parameters(kz_arrays *arrays, const kz_forecast *forecast, kz_error *error) {
    size_t count = (size_t)forecast->parameter_count;
    const char **names = (const char **)kz_allocate(count, sizeof(char *), error);
    double *sorted = kz_allocate((size_t)forecast->posterior.samples, sizeof *sorted, error);
    bool ok = names && sorted;
    if (ok) {
        for (size_t i = 0; i < count; i++)
            names[i] = forecast->parameters[i].name;
        kz_arrays_axis(arrays, "parameter", "parameter of the model", count, names);
        add_samples(arrays, forecast, sorted);
    }
    free((void *)names);
    free(sorted);
    return ok;
}

static void add_year_effects(kz_arrays *arrays, const kz_forecast_result *result,
                             const char *const *labels) {
    const kz_forecast *forecast = result->forecast;
    kz_arrays_axis(arrays, "fitted_year", "year whose spread was fitted",
                   (size_t)(result->history->origin - forecast->first_period),
                   labels + forecast->first_period + 1);
    kz_arrays_numbers(arrays, "year_effect", "log of the rate of spread, less the last year's",
                      "sample", "fitted_year", forecast->year_effect, 1);
}

static void add_zones(kz_arrays *arrays, const kz_forecast_result *result) {
    const kz_forecast *forecast = result->forecast;
    const kz_forecast_zones *zones = result->zones;
    if (!zones->count)
        return;
    kz_add_zones(arrays, (size_t)zones->count, zones->keys, zones->names);
    kz_arrays_axis(arrays, "horizon", "steps forecast", (size_t)result->history->horizon + 1, NULL);
    kz_arrays_numbers(arrays, "zone_probability", "chance of being present anywhere in it", "zone",
                      "horizon", forecast->zone_probability, 1);
    kz_arrays_numbers(arrays, "zone_probability_recorded", "chance of a record in it by then",
                      "zone", "horizon", forecast->zone_probability_recorded, 1);
    kz_arrays_numbers(arrays, "zone_cells", "mean number of its cells colonised", "zone", "horizon",
                      forecast->zone_cells, 1);
}

bool kz_forecast_add_tables(kz_arrays *arrays, const kz_forecast_result *result, kz_error *error) {
    const char **labels = label_periods(result, error);
    bool ok = labels && add_records(arrays, result->history, labels, error) &&
              add_backtests(arrays, result->forecast, labels, error) &&
              add_parameters(arrays, result->forecast, error);
    if (ok) {
        add_year_effects(arrays, result, labels);
        add_zones(arrays, result);
    }
    free((void *)labels);
    return ok && kz_arrays_is_sound(arrays, error);
}
