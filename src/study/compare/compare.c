#include "study/compare/compare.h"

#include "result/ensemble.h"
#include "stats/probability_scores.h"
#include "stats/smoothed_shares.h"
#include "study/compare/compare_dates.h"
#include "study/compare/compare_distances.h"
#include "study/compare/compare_skill.h"
#include "study/compare/compare_values.h"

#include <stdlib.h>

static const double default_threshold = 0.5;

enum { SCORED, MASKED, NO_FORECAST };

typedef struct {
    const kz_compare_request *request;
    const kz_notes *notes;
    kz_map_source maps[KZ_ROLES];
    const kz_grid *grid;
    uint8_t *left_out, *baseline;
    bool has_chances;
    double *values[KZ_ROLES];
    double *amounts[KZ_ROLES]; /* where warping them gives another map than warping presences */
} comparison;

/* A kind of host or another species is set against the same one in other results. */
static bool counts_one_population(const kz_result_map *map) {
    return map && (strstr(map->description, KZ_ON_HOST_KIND) ||
                   strstr(map->description, KZ_OF_OTHER_SPECIES));
}

static bool open_maps(comparison *job, kz_error *error) {
    for (int role = 0; role < KZ_ROLES; role++) {
        kz_map_source *map = &job->maps[role];
        map->spec = job->request->maps[role];
        map->spec.uses_counts = role == KZ_FORECAST || role == KZ_TRUTH;
        map->spec.count_absences = role == KZ_MASK;
        map->spec.of_records = role == KZ_FORECAST
                                   ? job->request->maps[KZ_TRUTH].kind != KZ_MAP_SOURCE_RESULT
                                   : role == KZ_BASELINE;
        map->spec.warp = KZ_WARP_PRESENCE;
        if ((role == KZ_TRUTH || role == KZ_BASELINE) && map->spec.kind == KZ_MAP_SOURCE_RESULT &&
            counts_one_population(job->maps[KZ_FORECAST].map))
            map->spec.variable = job->maps[KZ_FORECAST].map->name;
        if (map->spec.path && !kz_map_source_open(map, job->notes, error))
            return false;
        if (map->result && role > KZ_TRUTH && !kz_map_source_seek(map, error))
            return false;
        if (map->result && kz_is_first_replicate_map(&map->result->header, map->map))
            kz_note(job->notes, KZ_NOTE, "%s: %s is replicate 0 alone", map->spec.path,
                    map->map->name);
    }
    return true;
}

static bool choose_grid(comparison *job, kz_error *error) {
    for (int role = 0; !job->grid && role < KZ_ROLES; role++)
        if (job->maps[role].result)
            job->grid = kz_map_source_grid(&job->maps[role]);
    for (int role = 0; !job->grid && role < KZ_ROLES; role++)
        job->grid = kz_map_source_grid(&job->maps[role]);
    return job->grid || kz_refuse(error, "neither A nor B has cells of its own; give a raster as "
                                         "--mask, and they are compared on its grid");
}

/* Only where a date is at stake is a raster read beforehand, to see whether it holds years. */
static bool find_years(comparison *job, kz_error *error) {
    const kz_compare_request *request = job->request;
    const kz_map_source *forecast = &job->maps[KZ_FORECAST];
    kz_map_source *truth = &job->maps[KZ_TRUTH];
    bool dated = forecast->result ? forecast->result->header.days != NULL
                                  : forecast->raster && forecast->labels.date != KZ_NO_DATE;
    bool years = request->truth == KZ_TRUTH_YEARS;
    if (truth->raster && request->truth == KZ_TRUTH_UNSTATED && truth->labels.date == KZ_NO_DATE &&
        (dated || truth->spec.records.has_from || truth->spec.records.has_until) &&
        !kz_map_source_looks_like_years(truth, job->grid, &years, error))
        return false;
    if (!years)
        return !request->date_option ||
               kz_refuse(error,
                         "--%s needs records: a table, a layer of points, or as B a raster of "
                         "first years",
                         request->date_option);
    if (request->truth == KZ_TRUTH_UNSTATED)
        kz_note(job->notes, KZ_NOTE,
                "%s holds %.0f to %.0f, which are taken as years of first record; if they are "
                "counts, add --truth amounts",
                truth->spec.path, truth->seen.least_positive, truth->seen.highest);
    return kz_map_source_take_as_years(truth, job->grid, error) &&
           (!request->baseline_is_earlier ||
            kz_map_source_take_as_years(&job->maps[KZ_BASELINE], job->grid, error));
}

static bool read_map(comparison *job, kz_role role, const kz_notes *notes, kz_error *error) {
    kz_map_source *map = &job->maps[role];
    job->values[role] = kz_map_source_read(map, job->grid, notes, error);
    return job->values[role] && kz_check_undeclared_nodata(job->request, role, map, job->grid,
                                                           job->values[role], job->left_out, error);
}

static bool warp_again(comparison *job, kz_role role, kz_warp warp, double **values,
                       kz_error *error) {
    free(*values);
    job->maps[role].spec.warp = warp;
    *values = kz_map_source_read(&job->maps[role], job->grid, job->notes, error);
    return *values;
}

/* Warping spreads counts over more cells than they occupied, so the warped counts are used only
 * for `overlap` and `squared_error`. */
static bool warp_amounts(comparison *job, kz_role role, kz_error *error) {
    const kz_value_summary *seen = &job->maps[role].seen;
    return seen->highest <= 0 || (seen->least_positive == 1 && seen->highest == 1) ||
           warp_again(job, role, seen->highest <= 1 ? KZ_WARP_MEAN : KZ_WARP_COUNT,
                      &job->amounts[role], error);
}

static bool warp_forecast(comparison *job, bool chances, kz_error *error) {
    const kz_value_summary *seen = &job->maps[KZ_FORECAST].seen;
    double **values = &job->values[KZ_FORECAST];
    if (seen->lowest < 0 || (chances && seen->least_positive < seen->highest))
        return warp_again(job, KZ_FORECAST, KZ_WARP_MEAN, values, error);
    if (!chances && job->request->threshold > seen->least_positive)
        return warp_again(job, KZ_FORECAST, KZ_WARP_COUNT, values, error);
    return warp_again(job, KZ_FORECAST, KZ_WARP_PRESENCE, values, error) &&
           (chances || warp_amounts(job, KZ_FORECAST, error));
}

static bool scale_forecast(comparison *job, const double range[2], kz_error *error) {
    double *values = job->values[KZ_FORECAST];
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++) {
        double share = (values[cell] - range[0]) / (range[1] - range[0]);
        if ((share < -1e-6 || share > 1 + 1e-6) && !job->left_out[cell])
            return kz_refuse(error,
                             "%s: row %zu, column %zu holds %g, outside --range %g,%g; widen the "
                             "range or, if it means no data, add --nodata",
                             job->maps[KZ_FORECAST].spec.path, cell / (size_t)job->grid->cols,
                             cell % (size_t)job->grid->cols, values[cell], range[0], range[1]);
        values[cell] = share < 0 ? 0 : share > 1 ? 1 : share;
    }
    return true;
}

static bool choose_threshold(const comparison *job, bool chances, double *threshold,
                             kz_error *error) {
    const char *path = job->maps[KZ_FORECAST].spec.path;
    double asked = job->request->threshold;
    *threshold = !isnan(asked) ? asked : chances ? default_threshold : 0;
    if (chances && asked > 1)
        return kz_refuse(error,
                         "%s is read as chances, so --threshold %g must be a share from 0 to 1",
                         path, asked);
    double highest = 0;
    const double *values = job->values[KZ_FORECAST];
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        highest = values[cell] > highest ? values[cell] : highest;
    if (highest > 0 && !kz_is_occupied(highest, *threshold))
        kz_note(job->notes, KZ_WARNING, "no cell of %s reaches --threshold %g; the highest is %g",
                path, *threshold, highest);
    return true;
}

static bool read_forecast(comparison *job, double *threshold, kz_error *error) {
    const kz_map_source *map = &job->maps[KZ_FORECAST];
    bool warped = kz_map_source_is_warped(map, job->grid);
    double range[2];
    if (!read_map(job, KZ_FORECAST, warped ? NULL : job->notes, error) ||
        !kz_find_chance_range(job->request, map, warped, range, error))
        return false;
    bool scaled = !isnan(range[0]);
    bool chances = scaled || (map->map && kz_is_chance_map(map->map->name));
    job->has_chances = chances;
    if (job->request->replicates && !chances)
        return kz_refuse(error,
                         "--replicates needs chances in %s; say what stands for 0 and 1 with "
                         "--range",
                         map->spec.path);
    return (!warped || warp_forecast(job, chances, error)) &&
           (!scaled || scale_forecast(job, range, error)) &&
           choose_threshold(job, chances, threshold, error);
}

/* An ensemble's probability has the forecast's threshold; any other value above 0 is occupied. */
static double threshold_of(const comparison *job, kz_role role) {
    if (!kz_map_source_is_probability(&job->maps[role]))
        return 0;
    double asked = job->request->threshold;
    return role == KZ_TRUTH && asked <= 1 ? asked : default_threshold;
}

static bool read_other(comparison *job, kz_role role, kz_error *error) {
    kz_map_source *map = &job->maps[role];
    bool chances = kz_map_source_is_probability(map);
    map->spec.warp = chances ? KZ_WARP_MEAN : KZ_WARP_PRESENCE;
    return read_map(job, role, job->notes, error) &&
           (role != KZ_TRUTH || chances || map->holds_years ||
            !kz_map_source_is_warped(map, job->grid) || warp_amounts(job, role, error));
}

static bool leave_out(comparison *job, kz_role role, kz_error *error) {
    if (!job->maps[role].spec.path)
        return true;
    if (!read_other(job, role, error))
        return false;
    double threshold = threshold_of(job, role);
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        if (kz_is_occupied(job->values[role][cell], threshold) == (role == KZ_BASELINE)) {
            job->left_out[cell] = MASKED;
            job->baseline[cell] = role == KZ_BASELINE;
        }
    free(job->values[role]);
    job->values[role] = NULL;
    return true;
}

/* Leaving out a gap where the other map is occupied hides an error, if the gap means none. */
static bool resolve_gaps(comparison *job, kz_role role, double other_threshold, kz_error *error) {
    const kz_map_source *map = &job->maps[role];
    double *values = job->values[role];
    const double *other = job->values[role == KZ_TRUTH ? KZ_FORECAST : KZ_TRUTH];
    kz_gaps gaps = job->request->gaps;
    bool doubtful = kz_has_presences_only(map);
    bool empty = gaps == KZ_GAPS_EMPTY && map->raster && (doubtful || role == KZ_TRUTH);
    size_t count = 0;
    size_t occupied = 0;
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++) {
        if (!isnan(values[cell]) || job->left_out[cell] == MASKED)
            continue;
        values[cell] = empty ? 0 : NAN;
        count += !isnan(other[cell]) || kz_has_presences_only(&job->maps[KZ_FORECAST]);
        occupied += kz_is_occupied(other[cell], other_threshold);
    }
    if (doubtful && count && gaps == KZ_GAPS_UNSTATED)
        return kz_refuse(error,
                         "%s has no 0, and no data in %zu cells. Say what those mean: --gaps empty "
                         "if nothing is there, or --gaps unknown to leave them out",
                         map->spec.path, count);
    if (occupied && !empty && gaps != KZ_GAPS_UNKNOWN)
        kz_note(job->notes, KZ_WARNING, "%s has no data in %zu %s cells, which are left out",
                map->spec.path, occupied, role == KZ_TRUTH ? "forecast" : "observed");
    return true;
}

static bool read_maps(comparison *job, double *threshold, kz_error *error) {
    size_t cells = kz_grid_cells(job->grid);
    job->left_out = kz_allocate(cells, 1, error);
    job->baseline = kz_allocate(cells, 1, error);
    if (!job->left_out || !job->baseline || !leave_out(job, KZ_MASK, error) ||
        !leave_out(job, KZ_BASELINE, error) || !read_forecast(job, threshold, error))
        return false;
    double *forecast = job->values[KZ_FORECAST];
    for (size_t cell = 0; !kz_has_presences_only(&job->maps[KZ_FORECAST]) && cell < cells; cell++)
        if (isnan(forecast[cell]) && !job->left_out[cell])
            job->left_out[cell] = NO_FORECAST;
    return read_other(job, KZ_TRUTH, error) &&
           resolve_gaps(job, KZ_FORECAST, threshold_of(job, KZ_TRUTH), error) &&
           resolve_gaps(job, KZ_TRUTH, *threshold, error);
}

/* The number of replicates whose shares the forecast holds, or 0. */
static int replicates_of(const comparison *job) {
    const kz_result *result = job->maps[KZ_FORECAST].result;
    return !result ? job->request->replicates : result->is_forecast ? 0 : result->header.replicates;
}

/* Log loss and, for an ensemble, AUC with its ties broken. */
static bool score_chances(const comparison *job, kz_probability_scores *scores, kz_error *error) {
    size_t cells = kz_grid_cells(job->grid);
    const double *forecast = job->values[KZ_FORECAST];
    const double *truth = job->values[KZ_TRUTH];
    double threshold = threshold_of(job, KZ_TRUTH);
    int replicates = replicates_of(job);
    float *chances = kz_allocate(cells, sizeof *chances, error);
    uint8_t *found = kz_allocate(cells, 1, error);
    bool ok = chances && found &&
              (!replicates || kz_smooth_shares(job->grid, forecast, replicates, chances, error));
    for (size_t cell = 0; ok && cell < cells; cell++) {
        if (job->left_out[cell] || isnan(truth[cell]))
            chances[cell] = NAN;
        else if (!replicates)
            chances[cell] = (float)forecast[cell];
        found[cell] = kz_is_occupied(truth[cell], threshold);
    }
    ok = ok && kz_score_probabilities(cells, chances, found, scores, error);
    free(chances);
    free(found);
    return ok;
}

static bool score_skill(comparison *job, kz_arrays *skill, kz_error *error) {
    kz_dated_comparison dated = {job->maps,
                                 job->grid,
                                 job->values[KZ_FORECAST],
                                 replicates_of(job),
                                 job->values[KZ_TRUTH],
                                 job->left_out,
                                 job->baseline};
    return kz_compare_skill(&dated, skill, job->notes, error);
}

static bool score(comparison *job, kz_compare_result *result, kz_error *error) {
    kz_probability_scores proper = {.log_loss = NAN};
    if (job->has_chances &&
        !(score_chances(job, &proper, error) && score_skill(job, &result->skill, error)))
        return false;
    double *forecast = job->values[KZ_FORECAST];
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        forecast[cell] = job->left_out[cell] ? NAN : forecast[cell];
    kz_comparison maps = {kz_grid_cells(job->grid),    job->values[KZ_FORECAST],
                          job->values[KZ_TRUTH],       result->threshold,
                          threshold_of(job, KZ_TRUTH), job->amounts[KZ_FORECAST],
                          job->amounts[KZ_TRUTH]};
    if (!kz_score(&maps, &result->scores, error) ||
        !kz_score_distances(job->grid, &maps, &result->scores, error))
        return false;
    result->log_loss = proper.log_loss;
    if (job->has_chances && replicates_of(job))
        result->scores.auc = proper.auc;
    result->left_out = maps.cells - result->scores.cells;
    if (result->scores.cells == 0)
        kz_note(job->notes, KZ_WARNING, "no cell is left to score");
    const kz_map_source *map = &job->maps[job->maps[KZ_FORECAST].result ? KZ_FORECAST : KZ_TRUTH];
    const kz_result *run = map->result && map->map->timed ? map->result : NULL;
    result->step = run ? run->snapshot_steps[map->snapshot] : -1;
    result->date = run && run->header.days ? run->header.days[result->step] : KZ_NO_DATE;
    return true;
}

bool kz_compare(const kz_compare_request *request, kz_compare_result *result, const kz_notes *notes,
                kz_error *error) {
    comparison job = {.request = request, .notes = notes};
    bool ok = open_maps(&job, error) && choose_grid(&job, error) && find_years(&job, error) &&
              kz_match_dates(job.maps, job.grid, notes, error) &&
              read_maps(&job, &result->threshold, error) && score(&job, result, error);
    free(job.left_out);
    free(job.baseline);
    for (int role = 0; role < KZ_ROLES; role++) {
        free(job.values[role]);
        free(job.amounts[role]);
        kz_map_source_close(&job.maps[role]);
    }
    return ok;
}
