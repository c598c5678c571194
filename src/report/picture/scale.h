/* How a map's values become colours. */
#pragma once

#include "report/picture/palette.h"
#include "report/picture/scene.h"

/* Empty while low > high. */
typedef struct {
    float low, high;
} kz_range;

#define KZ_EMPTY_RANGE ((kz_range){INFINITY, -INFINITY})

/* Widens the range to take in the finite ones among the values. */
void kz_range_widen(kz_range *range, const float *values, size_t count);
void kz_range_join(kz_range *range, kz_range other);

typedef struct {
    kz_ramp ramp;
    float low, high; /* the ends of the ramp */
    bool logarithmic;
    bool whole;         /* values are whole numbers */
    bool levels, steps; /* they are indices of levels, or steps */
    float least, most;  /* any value beyond these lets the habitat show */
} kz_scale;

/* `seen` spans the values that the scale must cover. Arrivals after `step` are left out. */
kz_scale kz_scale_for(const kz_scene *scene, const kz_result_map *map, kz_range seen, int step);

/* What a stored value stands for: the level, if it is the index of one, and else itself. */
double kz_scale_meaning(const kz_scene *scene, const kz_scale *scale, double value);

/* The least chance that a forecast's map shows. */
#define KZ_LEAST_CHANCE 0.001f

/* From 0 at that chance to 1. The fourth root spaces 1%, 10% and 50% about evenly. */
static inline float kz_forecast_along(float chance) {
    const float least = sqrtf(sqrtf(KZ_LEAST_CHANCE));
    return (sqrtf(sqrtf(chance)) - least) / (1 - least);
}

/* From 0 to 1 along the ramp. */
float kz_scale_along(const kz_scale *scale, float value);

/* Where a share of the habitat's range lies on its ramp. Hosts are mostly sparse, and on an even
 * scale sparse would look like none. */
static inline float kz_habitat_along(float share) {
    return sqrtf(share);
}

/* The largest of 1, 2 or 5 times a power of ten that is at most `value`. */
double kz_round_figure(double value);

/* A shade is one of these two, or else a place on the ramp. */
enum { KZ_SHADE_CLEAR, KZ_SHADE_OUTSIDE, KZ_SHADE_FIRST, KZ_SHADES = 256 };

void kz_scale_shades(const kz_scale *scale, const float *values, size_t count, uint8_t *shades);
