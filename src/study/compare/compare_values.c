#include "study/compare/compare_values.h"

#include "base/text.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>

/* The smallest usual maximum of a probability scale that holds the value, or 0. */
static int usual_maximum(double highest) {
    return highest <= 100     ? 100
           : highest <= 255   ? 255
           : highest <= 1000  ? 1000
           : highest == 10000 ? 10000
                              : 0;
}

static bool may_be_chances(const kz_value_summary *seen, double threshold, bool warped) {
    if (threshold > 0 && threshold < 1)
        return true;
    /* Even in percent, no cell would reach one half. */
    bool small_counts = seen->highest < 50 && !seen->has_fractions;
    bool one_value = seen->least_positive == seen->highest;
    return usual_maximum(seen->highest) && !small_counts && !one_value &&
           (isnan(threshold) || warped);
}

bool kz_find_chance_range(const kz_compare_request *request, const kz_map_source *forecast,
                          bool warped, double range[2], kz_error *error) {
    range[0] = request->has_range ? request->range[0] : NAN;
    range[1] = request->has_range ? request->range[1] : NAN;
    if (request->has_range || request->counts || !forecast->raster)
        return true;
    const kz_value_summary *seen = &forecast->seen;
    const kz_raster_labels *labels = &forecast->labels;
    bool percent = kz_is_among(labels->unit, "%|percent");
    if (kz_is_among(labels->name, "abundance|abundance_mean|window_mean") ||
        (seen->lowest < 0 && !percent))
        return true;
    if ((percent || seen->highest <= 1) && !(request->threshold > 1)) {
        range[0] = 0;
        range[1] = percent ? 100 : 1;
        return true;
    }
    int top = usual_maximum(seen->highest);
    return !may_be_chances(seen, request->threshold, warped) ||
           kz_refuse(error,
                     "%s goes up to %g, so it may hold individuals, or chances in percent, in 255 "
                     "or in 1000. Say which: --counts for individuals, or the values that mean "
                     "never and always, as in --range 0,%.0f",
                     forecast->spec.path, seen->highest, top ? top : ceil(seen->highest));
}

/* The first cell that is scored and holds the value, or one beyond it; or -1. */
static ptrdiff_t find_beyond(const kz_grid *grid, const double *values, const uint8_t *left_out,
                             double suspect) {
    for (size_t cell = 0, cells = kz_grid_cells(grid); cell < cells; cell++)
        if (!left_out[cell] &&
            (suspect < 0 ? values[cell] <= (float)suspect : values[cell] >= (float)suspect))
            return (ptrdiff_t)cell;
    return -1;
}

/* A warp or the file's scale changes a nodata value, so then it is refused wherever it lies. */
static bool check_suspect_nodata(const kz_map_source *map, const kz_grid *grid,
                                 const double *values, const uint8_t *left_out, double suspect,
                                 const char *otherwise, kz_error *error) {
    char place[64] = "";
    bool scaled = suspect < map->seen.lowest || suspect > map->seen.highest;
    ptrdiff_t cell = suspect == 0 ? -1 : find_beyond(grid, values, left_out, suspect);
    if (cell >= 0)
        snprintf(place, sizeof place, " at row %td, column %td", cell / grid->cols,
                 cell % grid->cols);
    else if (suspect == 0 || !(kz_map_source_is_warped(map, grid) || scaled))
        return true;
    return kz_refuse(
        error,
        "%s holds %.7g%s. If that means no data, declare it in the file or add --nodata=%.9g; %s",
        map->spec.path, suspect, place, suspect, otherwise);
}

bool kz_check_undeclared_nodata(const kz_compare_request *request, kz_role role,
                                const kz_map_source *map, const kz_grid *grid, const double *values,
                                const uint8_t *left_out, kz_error *error) {
    if (!map->raster)
        return true;
    const kz_value_summary *seen = &map->seen;
    bool ranged = role == KZ_FORECAST && request->has_range;
    double suspect = kz_fill_search_result(&map->fill_search);
    bool is_value = (map->spec.has_nodata && isnan(map->spec.nodata)) ||
                    (suspect == 255 && role == KZ_FORECAST && request->counts) ||
                    (ranged && (suspect - request->range[0]) * (suspect - request->range[1]) <= 0);
    /* Below 0, a cell of a mask or baseline is not marked, with or without data. */
    if (is_value || (suspect < 0 && role > KZ_TRUTH))
        suspect = 0;
    if (!check_suspect_nodata(map, grid, values, left_out, suspect,
                              "if it is a value, add --nodata=none", error))
        return false;
    /* A forecast may be an index with values below 0, but then it has no default threshold. */
    bool has_threshold = ranged || (role == KZ_FORECAST && !isnan(request->threshold));
    return role > KZ_TRUTH || has_threshold || !(seen->lowest < 0) ||
           check_suspect_nodata(map, grid, values, left_out, seen->greatest_negative,
                                role == KZ_FORECAST
                                    ? "if the map is an index, cut it with --threshold or --range"
                                    : "no count is below 0",
                                error);
}

bool kz_has_presences_only(const kz_map_source *map) {
    return map->raster && map->seen.lowest > 0 && !map->seen.has_fractions;
}
