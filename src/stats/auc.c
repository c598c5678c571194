#include "stats/auc.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

/* Only the rarer kind is sorted, and each case of the other is looked up in it. */
bool kz_auc(const kz_cases *cases, double *auc, kz_error *error) {
    *auc = NAN;
    if (cases->events == 0 || cases->others == 0)
        return true;
    bool rare = cases->events <= cases->others;
    double *sorted = kz_allocate(rare ? cases->events : cases->others, sizeof *sorted, error);
    if (!sorted)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < cases->count; i++) {
        kz_case one = cases->at(cases->context, i);
        if (one.happened == rare && !isnan(one.value))
            sorted[count++] = one.value;
    }
    kz_sort(sorted, count);

    long double half_wins = 0;
    double value = NAN;
    size_t beaten = 0;
    for (size_t i = 0; i < cases->count; i++) {
        kz_case one = cases->at(cases->context, i);
        if (one.happened == rare || isnan(one.value))
            continue;
        if (one.value != value) {
            value = one.value;
            beaten = kz_count_below(sorted, count, value, false) +
                     kz_count_below(sorted, count, value, true);
        }
        half_wins += beaten;
    }
    free(sorted);
    double common_wins = (double)half_wins / (2 * (double)cases->events * (double)cases->others);
    *auc = rare ? 1 - common_wins : common_wins;
    return true;
}
