#include "report/summary/forecast_headline.h"

#include "result/datasets.h"
#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

/* A file may lack any table, so these give 0, NaN and null for what is not there. */
static size_t length_of(const kz_result *result, const char *name) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    return array ? array->rows : 0;
}

static const char *text_at(const kz_result *result, const char *name, size_t row) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    return array && array->texts && row < array->rows ? array->texts[row] : NULL;
}

static json_t *count_at(const kz_result *result, const char *name, size_t row) {
    double count = kz_arrays_at(&result->arrays, name, row, 0);
    return fabs(count) < 1e15 ? json_integer((json_int_t)count) : json_null();
}

/* The tables named PREFIX and then each of `keys`, at one place. */
static json_t *gather(const kz_result *result, const char *prefix, const char *const *keys,
                      size_t row, size_t col) {
    json_t *figures = json_object();
    for (; *keys; keys++) {
        char name[KZ_ARRAY_NAME];
        snprintf(name, sizeof name, "%s%s", prefix, *keys);
        json_object_set_new(figures, *keys,
                            kz_json_number(kz_arrays_at(&result->arrays, name, row, col)));
    }
    return figures;
}

static json_t *describe_backtest(const kz_result *result, size_t test) {
    static const char *const scores[] = {"log_loss", "brier", "auc", "expected", "low", "high", 0};
    json_t *row = json_pack(
        "{so so so so}", "origin", kz_json_text(text_at(result, "backtest_origin", test)), "ahead",
        count_at(result, "backtest_ahead", test), "cells", count_at(result, "backtest_cells", test),
        "new_cells", count_at(result, "backtest_new_cells", test));
    for (size_t method = 0; method < length_of(result, "method"); method++)
        json_object_set_new(row, text_at(result, "method", method),
                            gather(result, "backtest_", scores, test, method));
    return row;
}

/* Over the backtests in which it is defined. */
static json_t *mean_score(const kz_result *result, const char *name, size_t method) {
    double sum = 0;
    double count = 0;
    for (size_t test = 0; test < length_of(result, "backtest"); test++) {
        double score = kz_arrays_at(&result->arrays, name, test, method);
        sum += isnan(score) ? 0 : score;
        count += !isnan(score);
    }
    return kz_json_number(count ? sum / count : NAN);
}

static json_t *describe_method(const kz_result *result, size_t method) {
    int made = 0;
    int held = 0;
    for (size_t test = 0; test < length_of(result, "backtest"); test++) {
        double low = kz_arrays_at(&result->arrays, "backtest_low", test, method);
        double seen = kz_arrays_at(&result->arrays, "backtest_new_cells", test, 0);
        made += !isnan(low);
        held += low <= seen && seen <= kz_arrays_at(&result->arrays, "backtest_high", test, method);
    }
    return json_pack(
        "{so so so si si so}", "log_loss", mean_score(result, "backtest_log_loss", method), "brier",
        mean_score(result, "backtest_brier", method), "auc",
        mean_score(result, "backtest_auc", method), "intervals_held", held, "intervals_made", made,
        "pool_weight", kz_json_number(kz_arrays_at(&result->arrays, "pool_weight", method, 0)));
}

static json_t *describe_backtests(const kz_result *result) {
    json_t *backtests = json_object();
    for (size_t method = 0; method < length_of(result, "method"); method++)
        json_object_set_new(backtests, text_at(result, "method", method),
                            describe_method(result, method));
    json_t *rows = json_array();
    for (size_t test = 0; test < length_of(result, "backtest"); test++)
        json_array_append_new(rows, describe_backtest(result, test));
    json_object_set_new(backtests, "rows", rows);
    return backtests;
}

static json_t *describe_count(const kz_result *result, int step, kz_summary count) {
    char date[KZ_DATE_TEXT];
    const int32_t *days = result->header.days;
    bool dated = days && days[step] != KZ_NO_DATE;
    return json_pack("{si so so so so so}", "step", step, "by",
                     kz_json_text(dated ? kz_date_text(days[step] - 1, date) : NULL), "median",
                     kz_json_number(count.median), "q05", kz_json_number(count.q05), "q95",
                     kz_json_number(count.q95), "mean", kz_json_number(count.mean));
}

/* A list with an entry for each step from `first`. */
static bool add_counts(kz_result *result, const char *name, int first, json_t *headline,
                       kz_error *error) {
    const kz_result_series *series = kz_result_find_series(result, name, error);
    size_t replicates = (size_t)result->header.replicates;
    size_t steps = (size_t)result->header.steps + 1;
    double *values = series ? kz_allocate(replicates, (steps + 1) * sizeof *values, error) : NULL;
    bool ok = values;
    for (size_t i = 0; ok && i < replicates; i++)
        ok = kz_result_read_series(result, series, (int)i, values + i * steps, error);
    json_t *list = json_array();
    for (int step = first; ok && step <= result->header.steps; step++) {
        double *of_step = values + replicates * steps;
        for (size_t i = 0; i < replicates; i++)
            of_step[i] = values[i * steps + (size_t)step];
        json_array_append_new(list,
                              describe_count(result, step, kz_summarise(of_step, replicates)));
    }
    json_object_set_new(headline, name, list);
    free(values);
    return ok;
}

typedef struct {
    size_t zone;
    bool recorded;
    double now, chance, gain;
} zone_risk;

static int descending(double a, double b) {
    return (a < b) - (a > b);
}

/* Zones with no record come first, by their chance; the others by the cells that they lose. */
static int by_risk(const void *left, const void *right) {
    const zone_risk *a = left;
    const zone_risk *b = right;
    int order = a->recorded - b->recorded;
    order = order || a->recorded ? order : descending(a->chance, b->chance);
    order = order ? order : descending(a->gain, b->gain);
    return order ? order : (a->zone > b->zone) - (a->zone < b->zone);
}

/* The first step by which it is more likely present than not, and that step's last day. */
static json_t *describe_arrival(const kz_result *result, size_t zone) {
    int step = 0;
    while (step <= result->header.steps &&
           !(kz_arrays_at(&result->arrays, "zone_probability", zone, (size_t)step) >= 0.5))
        step++;
    char date[KZ_DATE_TEXT];
    const int32_t *days = result->header.days;
    bool arrives = step <= result->header.steps;
    bool dated = arrives && days && days[step] != KZ_NO_DATE;
    return json_pack("{so so so}", "cells_now",
                     kz_json_number(kz_arrays_at(&result->arrays, "zone_cells", zone, 0)),
                     "likely_step", arrives ? json_integer(step) : json_null(), "likely_by",
                     kz_json_text(dated ? kz_date_text(days[step] - 1, date) : NULL));
}

static json_t *describe_zone(const kz_result *result, const zone_risk *risk) {
    size_t last = (size_t)result->header.steps;
    return json_pack("{so so sb so so so so}", "zone",
                     kz_json_text(text_at(result, "zone", risk->zone)), "name",
                     kz_json_text(text_at(result, "zone_name", risk->zone)), "recorded",
                     risk->recorded, "probability_now", kz_json_number(risk->now), "probability",
                     kz_json_number(risk->chance), "probability_recorded",
                     kz_json_number(kz_arrays_at(&result->arrays, "zone_probability_recorded",
                                                 risk->zone, last)),
                     "cells_gained", kz_json_number(risk->gain));
}

static bool add_zones(const kz_result *result, json_t *headline, kz_error *error) {
    size_t count = length_of(result, "zone");
    size_t last = (size_t)result->header.steps;
    zone_risk *risks = kz_allocate(count, sizeof *risks, error);
    if (!risks)
        return false;
    for (size_t i = 0; i < count; i++)
        risks[i] =
            (zone_risk){i, kz_arrays_at(&result->arrays, "zone_probability_recorded", i, 0) >= 1,
                        kz_arrays_at(&result->arrays, "zone_probability", i, 0),
                        kz_arrays_at(&result->arrays, "zone_probability", i, last),
                        kz_arrays_at(&result->arrays, "zone_cells", i, last) -
                            kz_arrays_at(&result->arrays, "zone_cells", i, 0)};
    qsort(risks, count, sizeof *risks, by_risk);
    json_t *zones = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *zone = describe_zone(result, &risks[i]);
        json_object_update_new(zone, describe_arrival(result, risks[i].zone));
        json_array_append_new(zones, zone);
    }
    json_object_set_new(headline, "zones", zones);
    free(risks);
    return true;
}

static json_t *describe_parameters(const kz_result *result) {
    static const char *const figures[] = {"median", "q05", "q95", "r_hat", "effective_size", 0};
    json_t *parameters = json_object();
    for (size_t i = 0; i < length_of(result, "parameter"); i++)
        json_object_set_new(parameters, text_at(result, "parameter", i),
                            gather(result, "parameter_", figures, i, 0));
    return parameters;
}

bool kz_forecast_headline_add(kz_result *result, json_t *headline, kz_error *error) {
    static const char *const attributes[] = {"verdict", "verdict_kind", "counted"};
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        char *text = kz_attribute_text(result, NULL, attributes[i]);
        json_object_set_new(headline, attributes[i], kz_json_text(text));
        free(text);
    }
    json_object_update_new(headline, json_pack("{ss so so so}", "study", "forecast", "backtest",
                                               describe_backtests(result), "recorded_cells",
                                               count_at(result, "recorded_cells",
                                                        length_of(result, "recorded_cells") - 1),
                                               "parameters", describe_parameters(result)));
    return add_counts(result, "undetected_cells", 0, headline, error) &&
           add_counts(result, "new_cells", 1, headline, error) &&
           add_zones(result, headline, error);
}
