/* The beta distribution's value for a normal deviate, in double precision. */
#pragma once

#include "kernels/model/core/maths.h"

/* The chance below -z, for z from 0 to 6. The series has only positive terms. */
KZ_RULE double kz_normal_tail(double z) {
    double term = z;
    double sum = z;
    for (int odd = 3; term > 0x1p-56 * sum; odd += 2) {
        term *= z * z / odd;
        sum += term;
    }
    return 0.5 - sum * kz_exp(-0.5 * z * z) * 0.3989422804014327;
}

KZ_RARE double kz_log_gamma(double x) {
    double product = 1.0;
    for (int shift = 0; shift < 8; shift++)
        product *= x + shift;
    x += 8.0;
    double square = 1.0 / (x * x);
    double stirling = (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260))) / x;
    return (x - 0.5) * kz_log(x) - x + 0.9189385332046727 + stirling - kz_log(product);
}

/* The incomplete beta function over x^a (1 - x)^b / B(a, b), by its continued fraction, which
 * converges quickly below the mean. */
KZ_RARE double kz_beta_fraction(double a, double b, double x) {
    double upper = 1.0;
    double lower = 0.0;
    double value = 1.0;
    for (int index = 1; index < 4000; index++) {
        double m = index >> 1;
        double part = x * (index & 1 ? -(a + m) * (a + b + m) : m * (b - m)) /
                      ((a + index - 1.0) * (a + index));
        upper = 1.0 + part / upper;
        lower = 1.0 / (1.0 + part * lower);
        value *= upper * lower;
        if (fabs(upper * lower - 1.0) < 1e-11)
            break;
    }
    return 1.0 / (a * value);
}

/* log(1 / (1 + exp(-y))) */
KZ_RULE double kz_log_logistic(double y) {
    return fmin(y, 0.0) - kz_log1p(kz_exp(-fabs(y)));
}

/* The logit of the value with a chance of at most 1/2 below it. That chance's logarithm is concave
 * in the logit, so Newton's method converges. */
KZ_RULE double kz_beta_logit(double a, double b, double chance) {
    double log_beta = kz_log_gamma(a) + kz_log_gamma(b) - kz_log_gamma(a + b);
    double y = kz_log(a / b);
    for (int round = 0; round < 60; round++) {
        double log_x = kz_log_logistic(y);
        double log_density = a * log_x + b * (log_x - y) - log_beta;
        double x = kz_exp(log_x);
        bool below = x < (a + 1.0) / (a + b + 2.0);
        double log_chance =
            below ? log_density + kz_log(kz_beta_fraction(a, b, x))
                  : kz_log1p(-kz_exp(log_density) * kz_beta_fraction(b, a, kz_exp(log_x - y)));
        double change = (kz_log(chance) - log_chance) * kz_exp(log_chance - log_density);
        y += change;
        if (!(fabs(change) > 1e-5))
            break;
    }
    return y;
}

KZ_RARE float kz_beta_quantile(double mean, double sd, double z) {
    double size = mean * (1.0 - mean) / (sd * sd) - 1.0;
    if (!(sd > 0.0 && size > 0.0))
        return (float)mean;
    double a = mean * size;
    double b = size - a;
    /* There the skew is below 0.01, and the continued fraction long. */
    if (fmin(a, b) > 4e4)
        return (float)(mean + sd * z);
    double tail = kz_normal_tail(fabs(z));
    double logit = z > 0.0 ? -kz_beta_logit(b, a, tail) : kz_beta_logit(a, b, tail);
    return (float)kz_exp(kz_log_logistic(logit));
}
