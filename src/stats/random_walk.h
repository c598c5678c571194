/* A walk by normal steps of variance 1, which starts at 0. Each step follows from the seed, the
 * replicate and its number, so any can be drawn again. */
#pragma once

#include <stdint.h>

/* Start from a zeroed one. */
typedef struct {
    int step;
    double position;
} kz_random_walk;

/* Goes on from where it is, or from the start if it is past that step. */
double kz_random_walk_to(kz_random_walk *walk, uint64_t seed, int replicate, int step);
