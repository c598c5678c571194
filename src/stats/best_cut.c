#include "stats/best_cut.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

/* False alarms only lower the correlation, so the best cut is the value of a cell that was found,
 * or else the highest. Lists those, rising. */
static double *list_cuts(size_t cells, const double *forecast, const double *truth, size_t *count,
                         kz_error *error) {
    size_t found = 0;
    double highest = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        found += truth[cell] == 1;
        highest = !isnan(truth[cell]) && forecast[cell] > highest ? forecast[cell] : highest;
    }
    double *cuts = kz_allocate(found + 1, sizeof *cuts, error);
    if (!cuts)
        return NULL;
    *count = 0;
    if (highest > 0)
        cuts[(*count)++] = highest;
    for (size_t cell = 0; cell < cells; cell++)
        if (truth[cell] == 1 && forecast[cell] > 0)
            cuts[(*count)++] = forecast[cell];
    kz_sort(cuts, *count);
    return cuts;
}

bool kz_find_best_cut(size_t cells, const double *forecast, const double *truth, double *cut,
                      double *mcc, kz_error *error) {
    size_t count = 0;
    double *cuts = list_cuts(cells, forecast, truth, &count, error);
    /* Free and found cells, by the number of cuts that they reach. */
    uint64_t(*tally)[2] = cuts ? kz_allocate(count + 1, sizeof *tally, error) : NULL;
    kz_scores table = {0};
    for (size_t cell = 0; tally && cell < cells; cell++) {
        if (isnan(truth[cell]))
            continue;
        bool found = truth[cell] == 1;
        tally[kz_count_below(cuts, count, forecast[cell], true)][found]++;
        *(found ? &table.misses : &table.correct_absences) += 1;
    }
    *cut = *mcc = NAN;
    for (size_t i = count; tally && i > 0; i--) {
        table.hits += tally[i][1];
        table.misses -= tally[i][1];
        table.false_alarms += tally[i][0];
        table.correct_absences -= tally[i][0];
        kz_score_table(&table);
        if (!isnan(table.mcc) && !(table.mcc <= *mcc)) {
            *mcc = table.mcc;
            *cut = cuts[i - 1];
        }
    }
    bool ok = tally;
    free(cuts);
    free(tally);
    return ok;
}
