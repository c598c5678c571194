/* How likely a radial kernel is to end at a given place, and at most anywhere in a box. */
#pragma once

#include "kernels/model/core/maths.h"
#include "kernels/model/dispersal/jump_shift.h"

/* From `rings.at`, the kernel's table holds the negated radii of the rings' borders, then these for
 * each ring. The density of distance is a quadratic in the metres past the ring's inner border. The
 * bounds are on that over the radius: in this ring and all within it, and in it and all beyond. */
enum { KZ_RING_QUADRATIC, KZ_RING_MOST_WITHIN = 3, KZ_RING_MOST_BEYOND, KZ_RING_NUMBERS };

/* Metres from the start. */
typedef struct {
    double west, east, south, north;
} kz_box;

/* Chances a square metre. Only `high` is a true bound. */
typedef struct {
    double low, high;
} kz_density_range;

/* fmin and fmax are calls on a CPU, for the sake of NaN. */
KZ_RULE double kz_lower(double a, double b) {
    return a < b ? a : b;
}

KZ_RULE double kz_higher(double a, double b) {
    return a > b ? a : b;
}

KZ_RULE double kz_length_of(double east, double north) {
    return sqrt(fma(east, east, north * north));
}

KZ_RULE double kz_ring_radius(const kz_jump_kernel *jump, size_t border) {
    return -kz_kernel_table(jump)[jump->rings.at + border];
}

KZ_RULE size_t kz_ring_at(const kz_jump_kernel *jump, double metres) {
    return kz_last_at_least(kz_kernel_table(jump) + jump->rings.at, jump->rings.count, -metres);
}

KZ_RULE const double *kz_ring(const kz_jump_kernel *jump, size_t ring) {
    return kz_kernel_table(jump) + jump->rings.at + jump->rings.count + 1 + KZ_RING_NUMBERS * ring;
}

/* The density of a direction, by the cosine of its angle to the wind. */
KZ_RULE double kz_direction_density(const kz_jump_kernel *jump, double cosine) {
    kz_rings rings = jump->rings;
    return rings.concentration > 0 ? rings.peak * kz_exp(rings.concentration * (cosine - 1))
                                   : rings.peak;
}

/* Nothing ends inside the first ring or beyond the last, as far as this goes. */
KZ_RULE double kz_density_at(const kz_jump_kernel *jump, kz_heading wind, double east,
                             double north) {
    double metres = kz_length_of(east, north);
    if (metres <= kz_ring_radius(jump, 0) || metres > kz_ring_radius(jump, jump->rings.count))
        return 0;
    size_t ring = kz_ring_at(jump, metres);
    const double *quadratic = kz_ring(jump, ring) + KZ_RING_QUADRATIC;
    double past = metres - kz_ring_radius(jump, ring);
    return fma(fma(quadratic[2], past, quadratic[1]), past, quadratic[0]) / metres *
           kz_direction_density(jump, fma(east, wind.east, north * wind.north) / metres);
}

/* The widest angles to the wind are at the corners, unless it blows through the box. */
KZ_RULE kz_density_range kz_directions_in(const kz_jump_kernel *jump, kz_heading wind, kz_box box,
                                          bool holds_start) {
    double least = holds_start ? -1 : 1;
    double most = -least;
    int sides = 0;
    for (int corner = 0; corner < 4 && !holds_start && jump->rings.concentration > 0; corner++) {
        double east = corner % 2 ? box.east : box.west;
        double north = corner / 2 ? box.north : box.south;
        double cosine = fma(east, wind.east, north * wind.north) / kz_length_of(east, north);
        least = kz_lower(least, cosine);
        most = kz_higher(most, cosine);
        sides |= east * wind.north > north * wind.east ? 1 : 2;
    }
    most = sides == 3 && most > 0 ? 1 : most;
    double high = kz_direction_density(jump, most);
    /* (1 - x / 4)^4 is a little below exp(-x), and far cheaper. */
    double fall = kz_higher(1 - jump->rings.concentration * (most - least) / 4, 0);
    kz_density_range range = {high * (fall * fall) * (fall * fall), high};
    return range;
}

/* In the part of the box that is `beyond` so many metres. */
KZ_RULE kz_density_range kz_density_in(const kz_jump_kernel *jump, kz_heading wind, kz_box box,
                                       double beyond) {
    double nearest = kz_length_of(kz_higher(kz_higher(box.west, -box.east), 0.0),
                                  kz_higher(kz_higher(box.south, -box.north), 0.0));
    double furthest =
        kz_length_of(kz_higher(-box.west, box.east), kz_higher(-box.south, box.north));
    double first = kz_ring_radius(jump, 0);
    double last = kz_ring_radius(jump, jump->rings.count);
    kz_density_range range = {0, 0};
    if (furthest <= kz_higher(first, beyond) || nearest >= last)
        return range;
    const double *inner = kz_ring(jump, kz_ring_at(jump, kz_higher(nearest, beyond)));
    const double *outer = kz_ring(jump, kz_ring_at(jump, furthest));
    range = kz_directions_in(jump, wind, box, nearest == 0);
    range.high *= kz_lower(inner[KZ_RING_MOST_BEYOND], outer[KZ_RING_MOST_WITHIN]);
    range.low *= nearest < first || furthest > last
                     ? 0
                     : kz_lower(inner[KZ_RING_MOST_WITHIN], outer[KZ_RING_MOST_BEYOND]);
    return range;
}
