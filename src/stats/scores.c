#include "stats/scores.h"

#include "stats/auc.h"

#include <math.h>
#include <stdlib.h>

enum { SCORED = 1, FORECAST = 2, OBSERVED = 4 };

typedef struct {
    const double *forecast;
    const uint8_t *marks;
} marked_forecast;

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

void kz_score_table(kz_scores *scores) {
    scores->cells = scores->hits + scores->misses + scores->false_alarms + scores->correct_absences;
    double hits = (double)scores->hits;
    double misses = (double)scores->misses;
    double alarms = (double)scores->false_alarms;
    double absences = (double)scores->correct_absences;
    scores->precision = ratio(hits, hits + alarms);
    scores->recall = ratio(hits, hits + misses);
    scores->specificity = ratio(absences, absences + alarms);
    scores->jaccard = ratio(hits, hits + misses + alarms);
    scores->mcc =
        ratio(hits * absences - misses * alarms, sqrt(((hits + alarms) * (absences + misses)) *
                                                      ((hits + misses) * (absences + alarms))));
    scores->quantity_disagreement = ratio(fabs(alarms - misses), (double)scores->cells);
    scores->allocation_disagreement = ratio(2 * fmin(alarms, misses), (double)scores->cells);
}

bool kz_is_occupied(double value, double threshold) {
    /* A threshold of 0.7 is meant to include a float32 cell of 0.7, which is a little less. */
    return value > 0 && (value >= threshold || (value == (float)threshold && value < 1));
}

static void tally_cells(const kz_comparison *comparison, uint8_t *marks, kz_scores *scores) {
    uint64_t tally[(SCORED | FORECAST | OBSERVED) + 1] = {0};
    long double brier = 0;
    bool probabilities = true;
    for (size_t cell = 0; cell < comparison->cells; cell++) {
        double forecast = comparison->forecast[cell];
        double truth = comparison->truth[cell];
        if (isnan(forecast) || isnan(truth))
            continue;
        bool observed = kz_is_occupied(truth, comparison->truth_threshold);
        marks[cell] = SCORED | (observed ? OBSERVED : 0) |
                      (kz_is_occupied(forecast, comparison->forecast_threshold) ? FORECAST : 0);
        tally[marks[cell]]++;
        double expected =
            comparison->forecast_amounts ? fmax(comparison->forecast_amounts[cell], 0) : forecast;
        double found = comparison->truth_amounts ? fmax(comparison->truth_amounts[cell], 0) : truth;
        long double difference = (long double)expected - found;
        scores->overlap += expected < found ? expected : found;
        scores->squared_error += difference * difference;
        brier += (forecast - observed) * (forecast - observed);
        probabilities = probabilities && forecast >= 0 && forecast <= 1;
    }
    scores->hits = tally[SCORED | FORECAST | OBSERVED];
    scores->misses = tally[SCORED | OBSERVED];
    scores->false_alarms = tally[SCORED | FORECAST];
    scores->correct_absences = tally[SCORED];
    kz_score_table(scores);
    scores->brier = probabilities ? ratio((double)brier, (double)scores->cells) : NAN;
}

static kz_case case_in_cell(const void *context, size_t cell) {
    const marked_forecast *map = context;
    uint8_t mark = map->marks[cell];
    return (kz_case){mark ? map->forecast[cell] : NAN, mark & OBSERVED};
}

bool kz_score(const kz_comparison *comparison, kz_scores *scores, kz_error *error) {
    *scores = (kz_scores){.mean_distance = NAN, .max_distance = NAN};
    uint8_t *marks = kz_allocate(comparison->cells, 1, error);
    if (!marks)
        return false;
    tally_cells(comparison, marks, scores);
    marked_forecast map = {comparison->forecast, marks};
    uint64_t occupied = scores->hits + scores->misses;
    kz_cases cases = {comparison->cells, case_in_cell, &map, occupied, scores->cells - occupied};
    bool ok = kz_auc(&cases, &scores->auc, error);
    free(marks);
    return ok;
}
