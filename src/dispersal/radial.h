/* A kernel of distance and direction, laid on cells. */
#pragma once

#include "base/memo.h"
#include "dispersal/distance.h"
#include "kernels/model/dispersal/jump_table.h"
#include "world/world.h"

typedef struct {
    kz_distance distance;
    double width, height; /* of a cell, in metres */
    bool start_anywhere;
    double toward; /* in radians, clockwise from the top of the map */
    double concentration;
    double widest_deviation; /* a negligible share deviates more from `toward` */
    double peak;             /* the density of the likeliest direction, per radian */
    kz_memo *memo;           /* the world's */
} kz_radial;

bool kz_radial_of(kz_radial *radial, const kz_kernel *kernel, const kz_world *world,
                  kz_error *error);

/* The longest distance that cannot go beyond `reach` cells, each `side` metres long. */
double kz_radial_radius(const kz_radial *radial, int reach, double side);

/* Adds to the table the distances of those who go further than `from` but not than `to`.
 * With `from` negative, that includes those who go nowhere. */
bool kz_radial_distances(const kz_radial *radial, double from, double to, kz_lookup *table,
                         kz_inverse *inverse, kz_error *error);

/* Makes the jump of those who go further than `from`. */
bool kz_radial_jump(const kz_radial *radial, double from, kz_jump_kernel *jump, kz_error *error);
