/* How far a kernel carries: its survival function, the chance of going beyond each distance. */
#pragma once

#include "base/numerics.h"
#include "scenario/scenario.h"

typedef struct {
    const kz_kernel *kernel;
    double scale;
    double end;   /* nothing goes further; may be infinite */
    double cut;   /* the share that `max_distance` takes off */
    double noise; /* the rounding error that this brings to every chance */
} kz_distance;

/* Whether the kernel is a distribution of distance, as all are but `uniform` and `matrix`. */
bool kz_is_radial(const kz_kernel *kernel);

/* The kernel must outlive `distance`. */
bool kz_distance_of(kz_distance *distance, const kz_kernel *kernel, kz_error *error);

double kz_distance_beyond(const kz_distance *distance, double metres);

/* The distance that is exceeded with the given chance. */
double kz_distance_exceeded(const kz_distance *distance, double chance);

/* The rising distances at which the distribution has a corner. */
kz_numbers kz_distance_corners(const kz_distance *distance);
