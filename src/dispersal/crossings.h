/* What a radial kernel carries across a straight line: an integral over direction of the chance of
 * going that far. Directions lie in one quadrant, where x and y are both positive. */
#pragma once

#include "dispersal/radial.h"
#include "dispersal/tail_series.h"

/* The bits of a moment say whether it is multiplied by the displacement across the line, and along
 * it, in metres. Without `start_anywhere` only the first is worked out. */
enum { KZ_TIMES_ACROSS = 1, KZ_TIMES_ALONG = 2, KZ_MOMENTS = 4 };

enum { KZ_WIND_CUTS = 5 };

/* Lines that are parallel. */
typedef struct {
    const kz_radial *radial;
    const kz_tail_series *series;
    const kz_kronrod_rule *rule;
    double noise;                   /* of a chance */
    double wind_across, wind_along; /* a unit vector */
    double cuts[KZ_WIND_CUTS];      /* rising slopes, so that quadrature misses no narrow wind */
    int cut_count;
} kz_lines;

/* `east` and `north` are 1 or -1, and `upright` lines run along y. */
void kz_lines_turn(kz_lines *lines, int east, int north, bool upright);

/* Adds what crosses the line `away` metres from the source, between `from` and `to` along it. */
void kz_add_crossing(const kz_lines *lines, double away, double from, double to,
                     double moments[KZ_MOMENTS]);

/* Adds all that sets out within 45 degrees of the lines' normal. `chance` is of going anywhere. */
void kz_add_departures(const kz_lines *lines, double chance, double moments[KZ_MOMENTS]);
