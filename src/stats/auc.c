#include "stats/auc.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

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
            beaten =
                count_below(sorted, count, value, false) + count_below(sorted, count, value, true);
        }
        half_wins += beaten;
    }
    free(sorted);
    double common_wins = (double)half_wins / (2 * (double)cases->events * (double)cases->others);
    *auc = rare ? 1 - common_wins : common_wins;
    return true;
}
