#include "study/forecast/fit/kernel_terms.h"

#include <math.h>

#define NEAR_RADIUS 3.2

/* Keeps the thinnest tails within the range of floats. */
#define LEAST_VALUE 1e-16

static void blurs_at(const kz_kernel_terms *terms, double across, double down, double *blurs) {
    for (int level = 0; level < terms->levels; level++)
        blurs[level] = kz_splines_mean_blur(terms->spacings[level], across, down);
}

static int near_term_for(kz_kernel_terms *terms, int rows, int cols) {
    double across = cols * terms->cell_width;
    double down = rows * terms->cell_height;
    if (rows + cols == 0 || ((rows > 1 || cols > 1) && hypot(across, down) > NEAR_RADIUS))
        return -1;
    if (terms->cell_width == terms->cell_height && cols < rows)
        return terms->near_term[cols][rows];
    int near = terms->count - terms->levels;
    terms->near[near].rows = rows;
    terms->near[near].cols = cols;
    blurs_at(terms, across, down, terms->near[near].blurs);
    return terms->count++;
}

void kz_kernel_terms_init(kz_kernel_terms *terms, const kz_splines *splines) {
    *terms = (kz_kernel_terms){.count = splines->level_count,
                               .levels = splines->level_count,
                               .cell_width = splines->cell_width,
                               .cell_height = splines->cell_height};
    for (int level = 0; level < terms->levels; level++)
        terms->spacings[level] = splines->levels[level].spacing;
    for (int rows = 0; rows <= KZ_NEAR_REACH; rows++)
        for (int cols = 0; cols <= KZ_NEAR_REACH; cols++)
            terms->near_term[rows][cols] = near_term_for(terms, rows, cols);
    for (int i = 0; i < KZ_MAX_PROBES; i++) {
        double distance = (NEAR_RADIUS + 0.2) * pow(1.2, i);
        if (i > 0 && distance > splines->diagonal)
            break;
        terms->probes[i].distance = distance;
        blurs_at(terms, distance * cos(M_PI / 8), distance * sin(M_PI / 8), terms->probes[i].blurs);
        terms->probe_count++;
    }
}

typedef struct {
    double scale_squared, power;
    double unit; /* the logarithm of the density at three columns */
} kernel;

static double density(const kernel *k, double distance_squared) {
    return exp(-k->power * log1p(distance_squared / k->scale_squared) - k->unit);
}

/* By Gauss-Legendre quadrature. */
static double mean_over_cell(const kz_kernel_terms *terms, const kernel *k, int rows, int cols) {
    static const double places[] = {-0.4305681558, -0.1699905218, 0.1699905218, 0.4305681558};
    static const double shares[] = {0.1739274226, 0.3260725774, 0.3260725774, 0.1739274226};
    double sum = 0;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
            double down = (rows + places[i]) * terms->cell_height;
            double across = (cols + places[j]) * terms->cell_width;
            sum += shares[i] * shares[j] * density(k, down * down + across * across);
        }
    return sum;
}

/* The 2dt kernel is a gamma mixture of Gaussians, which gives the start. Multiplicative updates
 * then lessen the relative error at the probes, and keep the weights positive. */
static void fit_levels(const kz_kernel_terms *terms, const kernel *k, double *weights) {
    enum { UPDATES = 12 };
    double targets[KZ_MAX_PROBES];
    for (int i = 0; i < terms->probe_count; i++)
        targets[i] = density(k, pow(terms->probes[i].distance, 2)) + LEAST_VALUE;
    double constant = log(log(4) / kz_splines_mean_blur(1, 0, 0) / tgamma(k->power)) - k->unit;
    for (int level = 0; level < terms->levels; level++) {
        double x = 0.75 * k->scale_squared / pow(terms->spacings[level], 2);
        weights[level] = exp(k->power * log(x) - x + constant) + LEAST_VALUE;
    }
    for (int update = 0; update < UPDATES; update++) {
        double wanted[KZ_MAX_SPLINE_LEVELS] = {0};
        double given[KZ_MAX_SPLINE_LEVELS] = {0};
        for (int i = 0; i < terms->probe_count; i++) {
            const double *blurs = terms->probes[i].blurs;
            double sum = 0;
            for (int level = 0; level < terms->levels; level++)
                sum += weights[level] * blurs[level];
            double inverse = 1 / sum;
            for (int level = 0; level < terms->levels; level++) {
                given[level] += blurs[level] * inverse;
                wanted[level] += blurs[level] * inverse * (targets[i] * inverse);
            }
        }
        for (int level = 0; level < terms->levels; level++)
            weights[level] *= wanted[level] / given[level];
    }
}

void kz_kernel_weights(const kz_kernel_terms *terms, double scale, double shape, double *weights) {
    kernel k = {pow(scale * terms->cell_width, 2), shape + 1, 0};
    k.unit = log(mean_over_cell(terms, &k, 0, 3));
    fit_levels(terms, &k, weights);
    for (int near = 0; near < terms->count - terms->levels; near++) {
        double rest = mean_over_cell(terms, &k, terms->near[near].rows, terms->near[near].cols);
        for (int level = 0; level < terms->levels; level++)
            rest -= weights[level] * terms->near[near].blurs[level];
        weights[terms->levels + near] = fmax(rest, 0);
    }
}
