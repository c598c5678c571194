#include "dispersal/rings.h"

#include "dispersal/knots.h"
#include "dispersal/near.h"
#include "dispersal/tables.h"
#include "kernels/model/dispersal/jump_density.h"

#include <stdlib.h>

/* The density may be infinite at the start, so the cells around it have chances of their own. */
enum { LEAST_NEAR_REACH = 2, MOST_NEAR_REACH = 12, RINGS_PER_PIECE = 2 };

/* A thin tail falls too steeply for the squares of an envelope. So those cells go as far as leaves
 * this share, if they can. */
static const double SHARE_IN_RINGS = 1e-3;

static int near_reach(const kz_radial *radial, double furthest) {
    for (int reach = LEAST_NEAR_REACH; reach <= MOST_NEAR_REACH; reach++)
        if (kz_distance_beyond(&radial->distance, kz_near_radius(radial, reach, reach)) <=
            SHARE_IN_RINGS) {
            while (reach > LEAST_NEAR_REACH && kz_near_radius(radial, reach, reach) > furthest)
                reach--;
            return reach;
        }
    return LEAST_NEAR_REACH;
}

/* Fits the slope of a cubic through the chances, which keeps the ring's own share exact. Returns a
 * bound on it over the radius. */
static double fit_ring(const kz_distance *distance, double from, double to, double quadratic[3]) {
    double width = to - from;
    double past[4] = {0, width / 4, 3 * width / 4, width};
    double within[4];
    for (int i = 0; i < 4; i++)
        within[i] = -kz_distance_beyond(distance, i < 3 ? from + past[i] : to);
    double cubic[4];
    kz_polynomial_through(4, past, within, cubic);
    for (int power = 1; power < 4; power++)
        quadratic[power - 1] = power * cubic[power];
    /* A quadratic lies below its three Bernstein coefficients. */
    double middle = quadratic[0] + quadratic[1] * width / 2;
    double last = quadratic[0] + width * (quadratic[1] + width * quadratic[2]);
    return fmax(fmax(quadratic[0], fmax(middle, last)), 0) / from;
}

static void fill_rings(const kz_distance *distance, const double *pieces, kz_inverse inverse,
                       double *borders) {
    size_t count = RINGS_PER_PIECE * inverse.pieces;
    for (size_t i = 0; i <= count; i++) {
        double from = kz_inverse_knot(pieces, inverse, i / RINGS_PER_PIECE);
        double to = kz_inverse_knot(pieces, inverse, i / RINGS_PER_PIECE + 1);
        borders[i] = -(from + (to - from) * (double)(i % RINGS_PER_PIECE) / RINGS_PER_PIECE);
    }
    double(*rings)[KZ_RING_NUMBERS] = (void *)(borders + count + 1);
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        if (borders[i + 1] < borders[i] * (1 + 1e-14))
            rings[i][KZ_RING_MOST_BEYOND] =
                fit_ring(distance, -borders[i], -borders[i + 1], rings[i] + KZ_RING_QUADRATIC);
        rings[i][KZ_RING_MOST_WITHIN] = most = fmax(most, rings[i][KZ_RING_MOST_BEYOND]);
    }
    most = 0;
    for (size_t i = count; i-- > 0;)
        rings[i][KZ_RING_MOST_BEYOND] = most = fmax(most, rings[i][KZ_RING_MOST_BEYOND]);
}

/* The inverse's knots are reused, since they are adapted to the distribution. */
static bool add_rings(const kz_radial *radial, double from, double to, kz_jump_kernel *jump,
                      kz_error *error) {
    kz_lookup pieces = {0};
    kz_inverse inverse = {0};
    double *borders = NULL;
    if (kz_radial_distances(radial, from, to, &pieces, &inverse, error)) {
        jump->rings.count = RINGS_PER_PIECE * inverse.pieces;
        borders =
            kz_table_extend(&jump->lookups[KZ_KERNEL_LOOKUP],
                            (KZ_RING_NUMBERS + 1) * jump->rings.count + 1, &jump->rings.at, error);
    }
    if (borders)
        fill_rings(&radial->distance, pieces.numbers, inverse, borders);
    free((void *)pieces.numbers);
    return borders != NULL;
}

bool kz_rings_add(const kz_radial *radial, const kz_grid *grid, bool wrap, double furthest,
                  kz_jump_kernel *jump, kz_error *error) {
    int reach = near_reach(radial, furthest);
    jump->near = (kz_offsets){0, reach, reach};
    double *near = kz_table_extend(&jump->lookups[KZ_KERNEL_LOOKUP], kz_offset_count(jump->near),
                                   &jump->near.at, error);
    if (!near || !kz_near_add(radial, reach, reach, 1, near, error))
        return false;
    double height = grid->rows * radial->height;
    double width = grid->cols * radial->width;
    double from = kz_near_radius(radial, reach, reach);
    /* On a map that wraps, the envelope covers only the copies next to it. */
    double to = fmax(from, wrap ? fmin(height, width) : hypot(height, width));
    double beyond = kz_distance_beyond(&radial->distance, to);
    jump->rings = (kz_rings){.beyond = wrap && beyond > KZ_LEAST_CHANCE ? beyond : 0,
                             .concentration = radial->concentration,
                             .peak = radial->peak};
    return kz_distance_beyond(&radial->distance, from) - beyond <= KZ_LEAST_CHANCE ||
           add_rings(radial, from, to, jump, error);
}
