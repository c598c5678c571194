#include "report/outcomes.h"

#include "report/summary/figures.h"
#include "result/zones.h"
#include "scenario/scenario.h"
#include "stats/summary.h"

#include <stdlib.h>

/* What one replicate's series is reduced to. Damage is done in updates, so step 0 has none. */
typedef enum { AT_START, AT_END, CHANGE, IN_ALL, IN_UPDATES, FIRST_STEP } reduction;

static double reduce(const double *series, int steps, reduction how) {
    if (how == AT_START || how == AT_END)
        return series[how == AT_END ? steps : 0];
    if (how == CHANGE)
        return series[steps] - series[0];
    double sum = 0;
    for (int step = how == IN_UPDATES; step <= steps; step++) {
        if (how == FIRST_STEP && series[step] > 0)
            return step;
        sum += series[step];
    }
    return how == FIRST_STEP ? NAN : sum;
}

/* Adds `factor` times each replicate's figure. A series that the result lacks adds nothing. */
static bool add_figures(kz_result *result, const char *name, reduction how, double factor,
                        int replicates, double *figures, kz_error *error) {
    const kz_result_series *series = kz_result_find_series(result, name, NULL);
    double *values = kz_allocate((size_t)result->header.steps + 1, sizeof *values, error);
    bool ok = values;
    for (int i = 0; ok && series && i < replicates; i++) {
        ok = kz_result_read_series(result, series, i, values, error);
        figures[i] += factor * reduce(values, result->header.steps, how);
    }
    free(values);
    return ok;
}

/* The caller frees them. */
static double *figures_of(kz_result *result, const char *name, reduction how, kz_error *error) {
    double *figures = kz_allocate((size_t)result->header.replicates, sizeof *figures, error);
    if (figures && add_figures(result, name, how, 1, result->header.replicates, figures, error))
        return figures;
    free(figures);
    return NULL;
}

static bool put_mean(kz_result *result, const char *name, reduction how, double factor,
                     json_t *object, const char *key, kz_error *error) {
    double *figures = figures_of(result, name, how, error);
    if (!figures)
        return false;
    double mean = kz_estimate_mean(figures, (size_t)result->header.replicates).mean;
    json_object_set_new(object, key, kz_json_number(factor * mean));
    free(figures);
    return true;
}

json_t *kz_median_moment(const kz_result *result, double *steps, size_t count) {
    kz_sort(steps, count);
    int median = count ? (int)steps[(count - 1) / 2] : -1;
    char date[KZ_RESULT_DATE_SIZE];
    return json_pack("{sf so so}", "probability", (double)count / result->header.replicates, "step",
                     count ? json_integer(median) : json_null(), "date",
                     kz_json_text(kz_result_date(result, median, date) ? date : NULL));
}

void kz_print_arrival(FILE *out, const json_t *arrival, bool several) {
    const char *date = json_string_value(json_object_get(arrival, "date"));
    double chance = json_number_value(json_object_get(arrival, "probability"));
    double step = json_number_value(json_object_get(arrival, "step"));
    if (chance == 0) {
        fputs("never", out);
        return;
    }
    if (several)
        fprintf(out, "in %s of replicates, half of them by ", kz_percent_figure(chance).text);
    if (date)
        fprintf(out, "%s%s (step %.0f)", several ? "" : "by ", date, step);
    else
        fprintf(out, "step %.0f", step);
}

static json_t *arrival_of(kz_result *result, const char *name, kz_error *error) {
    double *steps = figures_of(result, name, FIRST_STEP, error);
    if (!steps)
        return NULL;
    size_t reached = 0;
    for (int i = 0; i < result->header.replicates; i++)
        if (!isnan(steps[i]))
            steps[reached++] = steps[i];
    json_t *arrival = kz_median_moment(result, steps, reached);
    free(steps);
    return arrival;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *prefix, const char *name) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static double square_km(const kz_result *result) {
    return kz_grid_cell_width(&result->header.grid) * kz_grid_cell_height(&result->header.grid) /
           1e6;
}

const char *kz_species_of(const kz_result_series *series) {
    return after(KZ_OF_OTHER_SPECIES, series->description);
}

const char *kz_host_kind_of(const kz_result_series *series) {
    return after(KZ_ON_HOST_KIND, series->description);
}

bool kz_is_managed(const kz_result *result) {
    return kz_result_find_series(result, "cost", NULL);
}

bool kz_is_total_of_pest(const kz_result_series *series) {
    return strcmp(series->name, "total") == 0 ||
           (after("total_", series->name) && !kz_species_of(series));
}

static bool put_eradicated(kz_result *result, json_t *outcomes, kz_error *error) {
    int replicates = result->header.replicates;
    double *left = kz_allocate((size_t)replicates, sizeof *left, error);
    bool ok = left;
    for (int i = 0; ok && i < result->series_count; i++)
        if (kz_is_total_of_pest(&result->series[i]))
            ok = add_figures(result, result->series[i].name, AT_END, 1, replicates, left, error);
    if (ok)
        json_object_set_new(outcomes, "eradicated",
                            json_real(kz_summarise(left, (size_t)replicates).zeros));
    free(left);
    return ok;
}

static json_t *kept_if(bool ok, json_t *object) {
    if (!ok)
        json_decref(object);
    return ok ? object : NULL;
}

json_t *kz_trend(kz_result *result, kz_error *error) {
    double *changes = figures_of(result, "occupied", CHANGE, error);
    if (!changes)
        return NULL;
    int replicates = result->header.replicates;
    double grown = 0;
    double shrunk = 0;
    for (int i = 0; i < replicates; i++) {
        grown += changes[i] > 0;
        shrunk += changes[i] < 0;
    }
    free(changes);
    json_t *trend = json_pack("{so so}", "area_grows", kz_json_number(grown / replicates),
                              "area_shrinks", kz_json_number(shrunk / replicates));
    return kept_if((trend || kz_fail(error, "out of memory")) &&
                       put_mean(result, "lost_crowding", IN_ALL, 1, trend, "lost_crowding", error),
                   trend);
}

json_t *kz_outcomes(kz_result *result, kz_error *error) {
    json_t *outcomes = json_pack("{s{} s{}}", "impacts", "escapes");
    bool ok = (outcomes || kz_fail(error, "out of memory")) &&
              put_eradicated(result, outcomes, error) &&
              put_mean(result, "cost", IN_ALL, 1, outcomes, "cost", error) &&
              put_mean(result, "removed", IN_ALL, 1, outcomes, "removed", error);
    for (int i = 0; ok && i < result->series_count; i++) {
        const char *name = result->series[i].name;
        if (after("impact_", name))
            ok = put_mean(result, name, IN_UPDATES, 1, json_object_get(outcomes, "impacts"),
                          after("impact_", name), error);
        if (!after("escaped_", name))
            continue;
        json_t *escape = arrival_of(result, name, error);
        ok = escape;
        json_object_set_new(json_object_get(outcomes, "escapes"), after("escaped_", name), escape);
    }
    return kept_if(ok, outcomes);
}

static bool put_start(kz_result *result, const char *name, json_t *zone, kz_error *error) {
    double *cells = figures_of(result, name, AT_START, error);
    if (!cells)
        return false;
    kz_summary start = kz_summarise(cells, (size_t)result->header.replicates);
    free(cells);
    return kz_json_extend(zone,
                          json_pack("{sb so}", "occupied_at_start", start.zeros == 0,
                                    "area_at_start",
                                    kz_json_number(start.mean * square_km(result))),
                          error);
}

json_t *kz_zone_arrivals(kz_result *result, kz_error *error) {
    json_t *zones = json_object();
    json_t *names = kz_zone_names(result);
    bool ok = zones || kz_fail(error, "out of memory");
    for (int i = 0; ok && i < result->series_count; i++) {
        const char *name = result->series[i].name;
        if (!after("occupied_", name))
            continue;
        json_t *zone = arrival_of(result, name, error);
        ok = zone && put_start(result, name, zone, error) &&
             put_mean(result, name, AT_END, square_km(result), zone, "area", error);
        const char *key = after("occupied_", name);
        json_t *called = json_object_get(names, key);
        json_object_set_new(zone, "name", called ? json_incref(called) : kz_json_text(key));
        json_object_set_new(zones, key, zone);
    }
    json_decref(names);
    return kept_if(ok, zones);
}

typedef struct {
    kz_result *baseline, *plan;
    int count;
    json_t *differences;
} pairing;

static bool add_difference(const pairing *pairs, const char *label, const char *name, reduction how,
                           double factor, kz_error *error) {
    double *gaps = kz_allocate((size_t)pairs->count, sizeof *gaps, error);
    bool ok = gaps && add_figures(pairs->plan, name, how, factor, pairs->count, gaps, error) &&
              add_figures(pairs->baseline, name, how, -factor, pairs->count, gaps, error);
    kz_estimate gap = ok ? kz_estimate_mean(gaps, (size_t)pairs->count) : (kz_estimate){0};
    free(gaps);
    return ok && kz_json_append(pairs->differences,
                                json_pack("{so so so so}", "name", kz_json_text(label), "mean",
                                          kz_json_number(gap.mean), "low",
                                          kz_json_number(gap.mean - gap.margin), "high",
                                          kz_json_number(gap.mean + gap.margin)),
                                error);
}

static bool used_philox(const kz_result *result) {
    kz_error ignored;
    kz_scenario *scenario =
        kz_scenario_parse(result->header.scenario, result->path, NULL, NULL, &ignored);
    bool philox = scenario && !scenario->xorwow;
    kz_scenario_free(scenario);
    return philox;
}

static const char *obstacle_between(const kz_result_header *a, const kz_result_header *b) {
    if (!kz_grid_same(&a->grid, &b->grid))
        return "their grids differ";
    if (a->steps != b->steps || (a->days && b->days && a->days[a->steps] != b->days[b->steps]))
        return "they end at different times";
    return NULL;
}

json_t *kz_paired_differences(kz_result *baseline, kz_result *plan, kz_error *error) {
    const char *obstacle = obstacle_between(&baseline->header, &plan->header);
    pairing pairs = {baseline, plan,
                     (int)fmin(baseline->header.replicates, plan->header.replicates), NULL};
    bool shared =
        baseline->header.seed == plan->header.seed && used_philox(baseline) && used_philox(plan);
    json_t *comparison = obstacle ? json_pack("{ss}", "obstacle", obstacle)
                                  : json_pack("{si sb s[]}", "pairs", pairs.count, "shared_draws",
                                              shared, "differences");
    if (!comparison || obstacle)
        return kept_if(comparison || kz_fail(error, "out of memory"), comparison);
    pairs.differences = json_object_get(comparison, "differences");
    bool ok = add_difference(&pairs, "area", "occupied", AT_END, square_km(plan), error);
    for (int i = 0; ok && i < plan->series_count; i++) {
        const char *name = plan->series[i].name;
        if (after("impact_", name) && kz_result_find_series(baseline, name, NULL))
            ok = add_difference(&pairs, name, name, IN_UPDATES, 1, error);
    }
    return kept_if(ok && add_difference(&pairs, "cost", "cost", IN_ALL, 1, error), comparison);
}
