#include "dispersal/cell_shares.h"

#include <math.h>

enum { MOST_HALVINGS = 6 };

static double log_density(const kz_cell_shares *shares, double rows, double cols) {
    double north = rows * shares->height;
    double east = cols * shares->width;
    return -(shares->shape + 1) * log1p(north * north + east * east);
}

double kz_relative_density(const kz_cell_shares *shares, double rows, double cols) {
    /* Sums of such densities must stay finite. */
    return exp(fmin(log_density(shares, rows, cols) - shares->log_unit, 600));
}

static double by_gauss(const kz_cell_shares *shares, double rows, double cols, double half) {
    static const double weights[] = {5.0 / 18, 8.0 / 18, 5.0 / 18};
    double away = half * sqrt(0.6);
    double sum = 0;
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            sum += weights[down + 1] * weights[across + 1] *
                   kz_relative_density(shares, rows + down * away, cols + across * away);
    return sum;
}

/* Over a square, which is halved until the density varies by less than a factor of e, or is
 * `negligible`. */
static double mean_density(const kz_cell_shares *shares, double rows, double cols, int halvings,
                           double negligible) {
    double half = ldexp(0.5, -halvings);
    double highest = log_density(shares, fmax(fabs(rows) - half, 0), fmax(fabs(cols) - half, 0));
    double lowest = log_density(shares, fabs(rows) + half, fabs(cols) + half);
    if (highest - lowest < 1 || highest < negligible || halvings == MOST_HALVINGS)
        return by_gauss(shares, rows, cols, half);
    double sum = 0;
    for (int part = 0; part < 4; part++)
        sum += mean_density(shares, rows + (part & 1 ? half : -half) / 2,
                            cols + (part & 2 ? half : -half) / 2, halvings + 1,
                            halvings ? negligible : highest - 6);
    return sum / 4;
}

double kz_relative_share(const kz_cell_shares *shares, int rows, int cols) {
    return mean_density(shares, rows, cols, 0, -INFINITY);
}

kz_cell_shares kz_cell_shares_of(double scale, double shape, const kz_grid *grid) {
    kz_cell_shares shares = {kz_grid_cell_width(grid) / scale, kz_grid_cell_height(grid) / scale,
                             .shape = shape};
    shares.log_unit = log_density(&shares, 0, 2.5);
    shares.log_unit += log(kz_relative_share(&shares, 0, 3));
    shares.log_share = shares.log_unit + log(shape / M_PI * shares.width * shares.height);
    return shares;
}
