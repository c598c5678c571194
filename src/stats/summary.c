#include "stats/summary.h"

#include "base/numerics.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b) {
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

void kz_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
}

/* Linear between order statistics, as R and NumPy have it. */
static double quantile(const double *sorted, size_t count, double share) {
    double place = share * (double)(count - 1);
    double below = sorted[(size_t)place];
    return below + (sorted[(size_t)ceil(place)] - below) * (place - floor(place));
}

kz_summary kz_summarise(double *values, size_t count) {
    size_t known = 0;
    double sum = 0;
    double zeros = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            sum += values[i];
            zeros += values[i] == 0;
            values[known++] = values[i];
        }
    if (known == 0)
        return (kz_summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    kz_sort(values, known);
    return (kz_summary){.mean = sum / (double)known,
                        .q05 = quantile(values, known, 0.05),
                        .q25 = quantile(values, known, 0.25),
                        .median = quantile(values, known, 0.5),
                        .q75 = quantile(values, known, 0.75),
                        .q95 = quantile(values, known, 0.95),
                        .zeros = zeros / (double)known};
}

kz_estimate kz_estimate_mean(const double *values, size_t count) {
    double n = (double)count;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - sum / n) * (values[i] - sum / n);
    return (kz_estimate){
        sum / n, count > 1 ? kz_student_quantile(n - 1, 0.975) * sqrt(squares / (n - 1) / n) : NAN};
}

size_t kz_count_below(const double *sorted, size_t count, double value, bool or_equal) {
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool below = or_equal ? sorted[low + half] <= value : sorted[low + half] < value;
        low += below ? half + 1 : 0;
        count = below ? count - half - 1 : half;
    }
    return low;
}
