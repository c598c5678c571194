#include "stats/count_interval.h"

#include "base/numerics.h"
#include "stats/summary.h"

#include <math.h>

/* By a Poisson distribution that is shifted by a whole number to match the variance. It is right
 * both for a few unlikely events and for many likely ones. */
static double chance_up_to(kz_count_moments set, double events) {
    double shift = floor(set.mean - set.variance);
    return events < shift ? 0 : kz_gamma_tail(events - shift + 1, set.mean - shift);
}

static double quantile(const kz_count_moments *sets, int count, double most, double share) {
    double least = 0;
    while (least < most) {
        double middle = floor((least + most) / 2);
        double below = 0;
        for (int i = 0; i < count; i++)
            below += chance_up_to(sets[i], middle);
        if (below >= share * count)
            most = middle;
        else
            least = middle + 1;
    }
    return least;
}

void kz_count_interval(const kz_count_moments *sets, int count, double most, double *low,
                       double *high) {
    *low = quantile(sets, count, most, 0.05);
    *high = quantile(sets, count, most, 0.95);
}

void kz_replicate_interval(double *values, size_t count, double *low, double *high) {
    size_t rank = (count + 1) / 20;
    kz_sort(values, count);
    *low = rank ? values[rank - 1] : NAN;
    *high = rank ? values[count - rank] : NAN;
}
