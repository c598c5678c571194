#include "stats/scores.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

enum { SCORED = 1, FORECAST = 2, OBSERVED = 4 };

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

/* How many of the sorted values are below `value`, or with `or_equal` not above it. */
static size_t count_below(const double *sorted, size_t count, double value, bool or_equal) {
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool below = or_equal ? sorted[low + half] <= value : sorted[low + half] < value;
        low += below ? half + 1 : 0;
        count = below ? count - half - 1 : half;
    }
    return low;
}

/* The Mann-Whitney statistic: the chance that an occupied cell outranks an empty one, a tie
 * counting half. Only the rarer kind is sorted, and each cell of the other is looked up in it. */
static bool score_auc(const kz_comparison *comparison, const uint8_t *marks, kz_scores *scores,
                      kz_error *error) {
    uint64_t occupied = scores->hits + scores->misses;
    uint64_t empty = scores->cells - occupied;
    uint8_t rare = occupied <= empty ? SCORED | OBSERVED : SCORED;
    double *sorted = kz_allocate(occupied <= empty ? occupied : empty, sizeof *sorted, error);
    if (!sorted)
        return false;
    size_t count = 0;
    for (size_t cell = 0; cell < comparison->cells; cell++)
        if ((marks[cell] & ~FORECAST) == rare)
            sorted[count++] = comparison->forecast[cell];
    kz_sort(sorted, count);

    long double half_wins = 0;
    double value = NAN;
    size_t beaten = 0;
    for (size_t cell = 0; cell < comparison->cells; cell++) {
        if ((marks[cell] & ~FORECAST) != (rare ^ OBSERVED))
            continue;
        if (comparison->forecast[cell] != value) {
            value = comparison->forecast[cell];
            beaten =
                count_below(sorted, count, value, false) + count_below(sorted, count, value, true);
        }
        half_wins += beaten;
    }
    free(sorted);
    double common_wins = ratio((double)half_wins, 2 * (double)occupied * (double)empty);
    scores->auc = rare & OBSERVED ? 1 - common_wins : common_wins;
    return true;
}

bool kz_score(const kz_comparison *comparison, kz_scores *scores, kz_error *error) {
    *scores = (kz_scores){.mean_distance = NAN, .max_distance = NAN};
    uint8_t *marks = kz_allocate(comparison->cells, 1, error);
    if (!marks)
        return false;
    tally_cells(comparison, marks, scores);
    bool ok = score_auc(comparison, marks, scores, error);
    free(marks);
    return ok;
}
