#include "stats/convergence.h"

#include <math.h>

typedef struct {
    int count;
    size_t length, stride;
    const double *values[2 * KZ_MAX_CHAINS];
    double means[2 * KZ_MAX_CHAINS];
} halves;

static double autocovariance(const halves *h, size_t lag) {
    double sum = 0;
    for (int i = 0; i < h->count; i++)
        for (size_t at = lag; at < h->length; at++)
            sum += (h->values[i][at * h->stride] - h->means[i]) *
                   (h->values[i][(at - lag) * h->stride] - h->means[i]);
    return sum / h->count / (double)(h->length - 1);
}

kz_convergence kz_convergence_of(const double *const *chains, int chain_count, size_t length,
                                 size_t stride) {
    halves h = {.count = 2 * chain_count, .length = length / 2, .stride = stride};
    double n = (double)h.length;
    double mean = 0;
    for (int i = 0; i < h.count; i++) {
        h.values[i] = chains[i / 2] + (i % 2) * (length - h.length) * stride;
        for (size_t at = 0; at < h.length; at++)
            h.means[i] += (h.values[i][at * stride] - h.means[i]) / (double)(at + 1);
        mean += h.means[i] / h.count;
    }
    double within = autocovariance(&h, 0);
    double variance = within * (n - 1) / n;
    for (int i = 0; i < h.count; i++)
        variance += pow(h.means[i] - mean, 2) / (h.count - 1);
    if (!(within > 0))
        return (kz_convergence){INFINITY, 0, sqrt(variance)};

    /* Geyer's sum of pairs of autocorrelations, while they are positive and falling. */
    double time = -1;
    double least = INFINITY;
    for (size_t lag = 0; lag + 1 < h.length; lag += 2) {
        double pair =
            2 - (2 * within - autocovariance(&h, lag) - autocovariance(&h, lag + 1)) / variance;
        if (pair <= 0)
            break;
        least = fmin(least, pair);
        time += 2 * least;
    }
    return (kz_convergence){sqrt(variance / within), h.count * n / fmax(time, 1), sqrt(variance)};
}
