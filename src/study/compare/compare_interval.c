#include "study/compare/compare_interval.h"

#include "stats/count_interval.h"
#include "world/observed.h"

#include <stdlib.h>
#include <string.h>

/* Of the uncertain cells, the share that may lie among those not scored. */
static const double tolerance = 0.02;

enum { MOST_REPLICATES = 10000 };

/* The series that counts the map's cells, or NULL. */
static const kz_result_series *series_of(const kz_map_source *forecast) {
    const kz_result *result = forecast->result;
    const char *map = result->is_forecast ? "probability_recorded" : "probability";
    const kz_result_series *series =
        kz_result_find_series(result, result->is_forecast ? "new_cells" : "occupied", NULL);
    bool of_regions = series && strncmp(series->description, "regions", strlen("regions")) == 0;
    return strcmp(forecast->map->name, map) == 0 && !of_regions ? series : NULL;
}

/* The mean count in the cells that are not scored, or NaN if it is too uncertain to subtract. */
static double unscored_count(const kz_scored_map *map) {
    double sum = 0;
    double doubt[2] = {0};
    for (size_t cell = 0, cells = kz_grid_cells(map->grid); cell < cells; cell++) {
        double chance = map->chances[cell];
        bool scored = kz_is_scored(map->marks[cell]);
        if (isnan(chance))
            continue;
        sum += scored ? 0 : chance;
        doubt[scored] += chance * (1 - chance);
    }
    return doubt[false] <= tolerance * doubt[true] ? sum : NAN;
}

/* A forecast's series leaves out the cells that were recorded at its start. */
static bool count_start(const kz_map_source *forecast, const kz_grid *grid, double *count,
                        kz_error *error) {
    kz_map_source start = *forecast;
    start.snapshot = 0;
    double *chances = kz_map_source_read(&start, grid, NULL, error);
    if (!chances)
        return false;
    for (size_t cell = 0, cells = kz_grid_cells(grid); cell < cells; cell++)
        *count += chances[cell] == 1;
    free(chances);
    return true;
}

bool kz_interval_from_series(const kz_map_source *forecast, int snapshot, kz_scored_map *map,
                             kz_error *error) {
    kz_result *result = forecast->result;
    const kz_result_series *series = series_of(forecast);
    double unscored = series ? unscored_count(map) : NAN;
    if (isnan(unscored))
        return true;
    double at_start = 0;
    int count = (int)fmin(result->header.replicates, MOST_REPLICATES);
    double *steps = kz_allocate((size_t)result->header.steps + 1, sizeof *steps, error);
    double *new_cells = kz_allocate((size_t)count, sizeof *new_cells, error);
    bool ok = steps && new_cells &&
              (!result->is_forecast || count_start(forecast, map->grid, &at_start, error));
    for (int i = 0; ok && i < count; i++) {
        ok = kz_result_read_series(result, series, i, steps, error);
        new_cells[i] =
            fmax(round(steps[result->snapshot_steps[snapshot]] + at_start - unscored), 0);
    }
    if (ok)
        kz_replicate_interval(new_cells, (size_t)count, &map->low, &map->high);
    free(steps);
    free(new_cells);
    return ok;
}
