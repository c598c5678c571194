/* A result's spread rates, in km a year, or km a step without a calendar. */
#include "io/result_values.h"
#include "study/report.h"
#include "study/spread.h"
#include "study/summary.h"

#include <stdlib.h>

static double rate_of(const kz_result *result, double metres_a_step) {
    const kz_result_header *header = &result->header;
    double steps_a_year = 1;
    if (header->days && header->steps > 0)
        steps_a_year = header->steps * 365.25 / (header->days[header->steps] - header->days[0]);
    return metres_a_step / 1000 * steps_a_year;
}

static json_t *describe_fit(const kz_result *result, kz_spread fit) {
    return json_pack("{so so so}", "rate", kz_json_number(rate_of(result, fit.speed)), "from",
                     kz_report_moment(result, fit.first_step), "to",
                     kz_report_moment(result, fit.last_step));
}

static bool read_named(kz_result *result, const char *name, int replicate, double *values,
                       kz_error *error) {
    const kz_result_series *series = kz_result_find_series(result, name, error);
    return series && kz_result_read_series(result, series, replicate, values, error);
}

/* One step of a series. `scratch` has room for all steps. */
static bool read_at(kz_result *result, const char *name, int replicate, int step, double *scratch,
                    double *value, kz_error *error) {
    if (!read_named(result, name, replicate, scratch, error))
        return false;
    *value = scratch[step];
    return true;
}

/* The step at which a replicate is first seen; -1 if it never is. */
static int first_occupied(const double *occupied, int steps) {
    for (int step = 0; step <= steps; step++)
        if (occupied[step] > 0)
            return step;
    return -1;
}

/* The number of inside cells is the total over the mean, which holds for a result without maps. */
static bool fit_replicate(kz_result *result, int replicate, double *occupied, double *scratch,
                          kz_spread *fit, kz_error *error) {
    int steps = result->header.steps;
    if (!read_named(result, "occupied", replicate, occupied, error))
        return false;
    int first = first_occupied(occupied, steps);
    double total = 0;
    double mean = 1;
    if (first >= 0 && (!read_at(result, "total", replicate, first, scratch, &total, error) ||
                       !read_at(result, "mean", replicate, first, scratch, &mean, error)))
        return false;
    *fit = kz_radial_spread(&result->header.grid, occupied, steps, total / mean);
    return true;
}

static bool add_overall(kz_result *result, double *occupied, double *scratch, json_t *spread,
                        kz_error *error) {
    double *speeds = kz_allocate((size_t)result->header.replicates, sizeof *speeds, error);
    kz_spread all = {NAN, result->header.steps, 0};
    bool ok = speeds;
    for (int replicate = 0; ok && replicate < result->header.replicates; replicate++) {
        kz_spread fit = all;
        ok = fit_replicate(result, replicate, occupied, scratch, &fit, error);
        speeds[replicate] = fit.speed;
        if (!isnan(fit.speed)) {
            all.first_step = fit.first_step < all.first_step ? fit.first_step : all.first_step;
            all.last_step = fit.last_step > all.last_step ? fit.last_step : all.last_step;
        }
    }
    kz_summary speed = kz_summarise(speeds, ok ? (size_t)result->header.replicates : 0);
    free(speeds);
    all.speed = speed.mean;
    return ok &&
           kz_json_extend(spread, json_pack("{so}", "overall", describe_fit(result, all)), error) &&
           kz_json_extend(json_object_get(spread, "overall"),
                          json_pack("{so so}", "q05", kz_json_number(rate_of(result, speed.q05)),
                                    "q95", kz_json_number(rate_of(result, speed.q95))),
                          error);
}

static void trace_row(void *fronts, int row, const double *arrival, int cols) {
    (void)cols;
    kz_fronts_add_row(fronts, row, arrival);
}

static bool add_directions(kz_result *result, double *scratch, json_t *directions,
                           kz_error *error) {
    const kz_result_map *arrival = kz_result_find_map(result, "arrival", NULL);
    if (!read_named(result, "occupied", 0, scratch, error))
        return false;
    int first = first_occupied(scratch, result->header.steps);
    if (!arrival || first < 0)
        return true;
    double x = 0;
    double y = 0;
    if (!read_at(result, "centroid_x", 0, first, scratch, &x, error) ||
        !read_at(result, "centroid_y", 0, first, scratch, &y, error))
        return false;
    kz_fronts *fronts = kz_fronts_create(&result->header.grid, x, y, result->header.steps, error);
    bool ok = fronts && kz_result_each_row(result, arrival, 0, trace_row, fronts, error);
    for (int direction = 0; ok && direction < KZ_DIRECTIONS; direction++)
        ok = kz_json_append(directions, describe_fit(result, kz_front_spread(fronts, direction)),
                            error);
    kz_fronts_free(fronts);
    return ok;
}

static bool add_spread(kz_result *result, json_t *entry, kz_error *error) {
    const char *unit = result->header.days ? "km a year" : "km a step";
    if (!kz_json_extend(entry, json_pack("{s{ss s[]}}", "spread", "unit", unit, "directions"),
                        error))
        return false;
    json_t *spread = json_object_get(entry, "spread");
    size_t length = (size_t)result->header.steps + 1;
    double *occupied = kz_allocate(length, sizeof *occupied, error);
    double *scratch = kz_allocate(length, sizeof *scratch, error);
    bool ok = occupied && scratch && add_overall(result, occupied, scratch, spread, error) &&
              add_directions(result, scratch, json_object_get(spread, "directions"), error);
    free(occupied);
    free(scratch);
    return ok;
}

bool kz_report_spread(kz_result *const *results, int count, json_t *entries, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = add_spread(results[i], json_array_get(entries, (size_t)i), error);
    return ok;
}
