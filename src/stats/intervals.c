#include "stats/intervals.h"

#include "base/numerics.h"

#include <math.h>

static const double EACH_SIDE = 0.025;

kz_interval kz_share_interval(double hits, double trials) {
    if (!(trials > 0))
        return (kz_interval){NAN, NAN, NAN};
    double misses = trials - hits;
    return (kz_interval){hits / trials, hits > 0 ? kz_inverse_beta(hits, misses + 1, EACH_SIDE) : 0,
                         misses > 0 ? kz_inverse_beta(hits + 1, misses, 1 - EACH_SIDE) : 1};
}

/* A quantile of one / (one + other), each a gamma variate with that mean and variance. */
static double share_of_gammas(kz_weighted_count one, kz_weighted_count other, double quantile) {
    if (!(one.squares > 0))
        return 0;
    double beta = kz_inverse_beta(one.sum * one.sum / one.squares,
                                  other.sum * other.sum / other.squares, quantile);
    double part = beta * one.squares / one.sum;
    return part / (part + (1 - beta) * other.squares / other.sum);
}

static kz_weighted_count with_one_more(kz_weighted_count count, double weight) {
    return (kz_weighted_count){count.sum + weight, count.squares + weight * weight};
}

kz_interval kz_weighted_share_interval(kz_weighted_count hits, kz_weighted_count misses,
                                       double heaviest) {
    if (!(hits.sum + misses.sum > 0))
        return (kz_interval){NAN, NAN, NAN};
    double share = hits.sum / (hits.sum + misses.sum);
    return (kz_interval){
        share, fmin(share, share_of_gammas(hits, with_one_more(misses, heaviest), EACH_SIDE)),
        fmax(share, 1 - share_of_gammas(misses, with_one_more(hits, heaviest), EACH_SIDE))};
}

/* Of Pearson's type III with mean 0 and variance 1. */
static double skewed_quantile(double skewness, double share) {
    /* Less skewness makes no difference, and a shape that Boost is slow for. */
    double shape = 4 / fmax(skewness * skewness, 1e-6);
    double gamma = kz_inverse_gamma(shape, skewness < 0 ? 1 - share : share);
    return (skewness < 0 ? shape - gamma : gamma - shape) / sqrt(shape);
}

/* Of the mean of the values and `further` under Dirichlet(1, ..., 1) weights, from its first three
 * moments. Those are taken in units of `range`, so that no cube overflows. */
static double bootstrap_quantile(const double *values, size_t count, double mean, double further,
                                 double range, double share) {
    double points = (double)count + 1;
    double centre = mean + (further - mean) / points;
    double squares = 0;
    double cubes = 0;
    for (size_t i = 0; i <= count; i++) {
        double gap = ((i < count ? values[i] : further) - centre) / range;
        squares += gap * gap;
        cubes += gap * gap * gap;
    }
    double variance = squares / points / (points + 1);
    if (!(variance > 0))
        return centre;
    double third = 2 * cubes / points / ((points + 1) * (points + 2));
    return centre + range * sqrt(variance) * skewed_quantile(third / pow(variance, 1.5), share);
}

kz_interval kz_mean_interval(const double *values, size_t count, double least, double most) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    double mean = sum / (double)count;
    if (count < 2 || !isfinite(mean))
        return (kz_interval){mean, NAN, NAN};
    if (least == most)
        return (kz_interval){least, least, least};
    double low = bootstrap_quantile(values, count, mean, least, most - least, EACH_SIDE);
    double high = bootstrap_quantile(values, count, mean, most, most - least, 1 - EACH_SIDE);
    return (kz_interval){mean, fmin(mean, fmax(low, least)), fmax(mean, fmin(high, most))};
}
