#include "study/compare/compare_distances.h"

#include "geo/distance.h"

#include <math.h>
#include <stdlib.h>

enum { FORECAST = 1, MISSED = 2 };

static uint8_t *mark_cells(const kz_comparison *maps, kz_error *error) {
    uint8_t *marks = kz_allocate(maps->cells, 1, error);
    for (size_t cell = 0; marks && cell < maps->cells; cell++) {
        if (isnan(maps->forecast[cell]) || isnan(maps->truth[cell]))
            continue;
        if (kz_is_occupied(maps->forecast[cell], maps->forecast_threshold))
            marks[cell] = FORECAST;
        else if (kz_is_occupied(maps->truth[cell], maps->truth_threshold))
            marks[cell] = MISSED;
    }
    return marks;
}

/* A hit is at distance 0, so only the misses are measured. */
static bool measure_misses(const kz_grid *grid, const uint8_t *marks, kz_scores *scores,
                           kz_error *error) {
    kz_distances *distances = kz_distances_create(grid, marks, FORECAST, error);
    if (!distances)
        return false;
    long double sum = 0;
    for (int col = 0; col < grid->cols; col++) {
        const double *metres = NULL;
        for (int row = 0; row < grid->rows; row++) {
            if (marks[(size_t)row * (size_t)grid->cols + (size_t)col] != MISSED)
                continue;
            metres = metres ? metres : kz_distances_column(distances, col);
            sum += metres[row];
            scores->max_distance = fmax(scores->max_distance, metres[row]);
        }
    }
    scores->mean_distance = (double)(sum / (scores->hits + scores->misses));
    kz_distances_free(distances);
    return true;
}

bool kz_score_distances(const kz_grid *grid, const kz_comparison *maps, kz_scores *scores,
                        kz_error *error) {
    bool defined = scores->hits + scores->misses > 0 && scores->hits + scores->false_alarms > 0;
    scores->mean_distance = scores->max_distance = defined ? 0 : NAN;
    if (!defined || scores->misses == 0)
        return true;
    uint8_t *marks = mark_cells(maps, error);
    bool ok = marks && measure_misses(grid, marks, scores, error);
    free(marks);
    return ok;
}
