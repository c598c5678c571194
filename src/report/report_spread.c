/* A result's spread rates, in km a year, or km a step without a calendar. */
#include "report/report.h"
#include "report/spread.h"
#include "result/ensemble.h"
#include "stats/summary.h"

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

/* The mean over replicates of the centroid at their first occupied step; NaN if none has one. */
static bool find_origin(kz_result *result, double *scratch, double origin[2], kz_error *error) {
    double sums[2] = {0};
    double count = 0;
    for (int replicate = 0; replicate < result->header.replicates; replicate++) {
        if (!read_named(result, "occupied", replicate, scratch, error))
            return false;
        int first = first_occupied(scratch, result->header.steps);
        for (int axis = 0; first >= 0 && axis < 2; axis++) {
            if (!read_named(result, axis ? "centroid_y" : "centroid_x", replicate, scratch, error))
                return false;
            sums[axis] += scratch[first];
        }
        count += first >= 0;
    }
    for (int axis = 0; axis < 2; axis++)
        origin[axis] = count ? sums[axis] / count : NAN;
    return true;
}

static bool trace_fronts(kz_result *result, const kz_result_map *map, kz_fronts *fronts,
                         kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    float *arrival = kz_allocate(kz_grid_cells(grid), sizeof *arrival, error);
    double *line = kz_allocate((size_t)grid->cols, sizeof *line, error);
    bool ok = arrival && line && kz_result_read_shown(result, map, 0, arrival, error);
    for (int row = 0; ok && row < grid->rows; row++) {
        for (int col = 0; col < grid->cols; col++)
            line[col] = arrival[(size_t)row * (size_t)grid->cols + (size_t)col];
        kz_fronts_add_row(fronts, row, line);
    }
    free(arrival);
    free(line);
    return ok;
}

static bool add_directions(kz_result *result, double *scratch, json_t *spread, kz_error *error) {
    const kz_result_map *arrival = kz_result_arrival_map(result);
    double origin[2] = {NAN, NAN};
    if (arrival && !find_origin(result, scratch, origin, error))
        return false;
    if (isnan(origin[0]))
        return true;
    kz_fronts *fronts =
        kz_fronts_create(&result->header.grid, origin[0], origin[1], result->header.steps, error);
    bool ok = fronts && trace_fronts(result, arrival, fronts, error);
    for (int direction = 0; ok && direction < KZ_DIRECTIONS; direction++)
        ok = kz_json_append(json_object_get(spread, "directions"),
                            describe_fit(result, kz_front_spread(fronts, direction)), error);
    int fastest[KZ_MOST_FASTEST];
    for (int i = 0, count = ok ? kz_fastest_fronts(fronts, fastest) : 0; ok && i < count; i++)
        ok = kz_json_append(json_object_get(spread, "fastest"), json_integer(fastest[i]), error);
    kz_fronts_free(fronts);
    return ok;
}

static bool add_spread(kz_result *result, json_t *entry, kz_error *error) {
    const char *unit = result->header.days ? "km a year" : "km a step";
    if (!kz_json_extend(
            entry, json_pack("{s{ss s[] s[]}}", "spread", "unit", unit, "directions", "fastest"),
            error))
        return false;
    json_t *spread = json_object_get(entry, "spread");
    size_t length = (size_t)result->header.steps + 1;
    double *occupied = kz_allocate(length, sizeof *occupied, error);
    double *scratch = kz_allocate(length, sizeof *scratch, error);
    bool ok = occupied && scratch && add_overall(result, occupied, scratch, spread, error) &&
              add_directions(result, scratch, spread, error);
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
