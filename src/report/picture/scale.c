#include "report/picture/scale.h"

#include "result/ensemble.h"

#include <float.h>

enum { LOGARITHMIC_ABOVE = 1000 };

/* A map with one value, such as occupancy, takes the most vivid part of its ramp. */
static const float ONLY_VALUE_ALONG = 0.5f;

void kz_range_widen(kz_range *range, const float *values, size_t count) {
    float low = range->low;
    float high = range->high;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < count; i++) {
        /* Zero times an infinity is NaN, which loses both comparisons. */
        float value = values[i] + 0 * values[i];
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    *range = (kz_range){low, high};
}

void kz_range_join(kz_range *range, kz_range other) {
    *range = (kz_range){fminf(range->low, other.low), fmaxf(range->high, other.high)};
}

double kz_round_figure(double value) {
    double power = pow(10, floor(log10(value * (1 + 1e-6))));
    double leading = value * (1 + 1e-6) / power;
    if (leading >= 5)
        return 5 * power;
    return leading >= 2 ? 2 * power : power;
}

/* The top is a round figure, so that the legend of a growing population seldom changes. */
static void scale_amounts(kz_scale *scale, double high) {
    scale->low = scale->whole ? 1 : 0;
    scale->least = FLT_MIN;
    if (!(high > 0))
        high = 1;
    scale->logarithmic = high > LOGARITHMIC_ABOVE;
    double unit = kz_round_figure(high / 4);
    if (scale->logarithmic) {
        scale->low = 1;
        high = pow(10, ceil(log10(high)));
    } else if (!scale->whole || unit > 1) {
        high = ceil(high / unit * (1 - 1e-6)) * unit;
    }
    scale->high = (float)fmin(high, FLT_MAX);
}

kz_scale kz_scale_for(const kz_scene *scene, const kz_result_map *map, kz_range seen, int step) {
    kz_scale scale = {.ramp = kz_scene_ramp(scene, map),
                      .whole = map->type != KZ_FLOAT32,
                      .least = -INFINITY,
                      .most = INFINITY};
    if (scale.ramp == KZ_RAMP_LAYER) {
        scale.low = seen.low <= seen.high ? seen.low : 0;
        scale.high = seen.low <= seen.high ? seen.high : 0;
    } else if (scale.ramp == KZ_RAMP_ARRIVAL) {
        scale.steps = true;
        scale.high = fmaxf(seen.high, 1);
        scale.least = 0;
        scale.most = (float)step;
    } else if (scale.ramp == KZ_RAMP_YEARS) {
        scale.low = scene->first_year;
        scale.high = fmaxf(seen.high, scale.low);
        scale.least = 1;
    } else if (scale.ramp == KZ_RAMP_FORECAST) {
        scale.high = 1;
        scale.low = scale.least = KZ_LEAST_CHANCE;
    } else if (strcmp(map->name, "level") == 0) {
        scale.levels = true;
        bool lowest_is_empty = scene->levels.count == 0 || scene->levels.values[0] <= 0;
        scale.low = scale.least = lowest_is_empty ? 1 : 0;
        scale.high = fmaxf(fmaxf(seen.high, (float)scene->levels.count - 1), scale.low);
    } else {
        scale_amounts(&scale, kz_is_chance_map(map->name) ? 1 : seen.high);
    }
    return scale;
}

double kz_scale_meaning(const kz_scene *scene, const kz_scale *scale, double value) {
    bool is_index = scale->levels && value >= 0 && value < (double)scene->levels.count;
    return is_index ? scene->levels.values[(size_t)value] : value;
}

float kz_scale_along(const kz_scale *scale, float value) {
    if (scale->high <= scale->low)
        return ONLY_VALUE_ALONG;
    value = fminf(fmaxf(value, scale->low), scale->high);
    if (scale->ramp == KZ_RAMP_FORECAST)
        return kz_forecast_along(value);
    if (scale->logarithmic)
        return log2f(value) / log2f(scale->high);
    return (float)(((double)value - scale->low) / ((double)scale->high - scale->low));
}

/* kz_scale_along in a form that vectorises, for a window shades a million samples a frame. */
void kz_scale_shades(const kz_scale *scale, const float *values, size_t count,
                     uint8_t *restrict shades) {
    const float last = KZ_SHADES - KZ_SHADE_FIRST - 1;
    const bool logarithmic = scale->logarithmic;
    const bool rooted = scale->ramp == KZ_RAMP_FORECAST;
    const float least = scale->least, most = scale->most;
    float origin = logarithmic || rooted ? 0 : scale->low;
    float length = logarithmic ? log2f(scale->high) : scale->high - origin;
    float gain = length > 0 ? last / length : 0;
    float start = length > 0 ? 0 : ONLY_VALUE_ALONG * last;
    for (size_t i = 0; i < count; i++) {
        float value = values[i];
        float place = logarithmic && value > 0 ? log2f(value) : value;
        place = rooted && value > 0 ? kz_forecast_along(value) : place;
        place = start + (place - origin) * gain;
        place = place > 0 ? place : 0;
        place = place < last ? place : last;
        int shade = KZ_SHADE_FIRST + (int)(place + 0.5f);
        int unpainted = isnan(value) ? KZ_SHADE_OUTSIDE : KZ_SHADE_CLEAR;
        shades[i] = (uint8_t)((value >= least) & (value <= most) ? shade : unpainted);
    }
}
