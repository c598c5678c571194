#include "report/picture/palette.h"

#include "base/text.h"
#include "result/ensemble.h"
#include "result/result.h"

#include <math.h>
#include <string.h>

/* A ramp is a path through OKLab, in its polar form: lightness and hue run straight from one end
 * to the other, and chroma follows a parabola through three values. */
typedef struct {
    double lightness[2];
    double hue[2]; /* degrees */
    double chroma[3];
} ramp_path;

static const ramp_path paths[KZ_RAMP_COUNT] = {
    [KZ_RAMP_HABITAT] = {{0.27, 0.47}, {235, 150}, {0.016, 0.030, 0.055}},
    [KZ_RAMP_ABUNDANCE] = {{0.60, 0.96}, {0, 105}, {0.210, 0.145, 0.110}},
    [KZ_RAMP_ARRIVAL] = {{0.96, 0.58}, {100, 280}, {0.100, 0.115, 0.185}},
    [KZ_RAMP_VARIANCE] = {{0.59, 0.96}, {295, 390}, {0.200, 0.150, 0.015}},
    [KZ_RAMP_CHANCE] = {{0.58, 0.87}, {25, 92}, {0.110, 0.150, 0.175}},
    [KZ_RAMP_LAYER] = {{0.29, 0.94}, {275, 105}, {0.090, 0.095, 0.130}},
    [KZ_RAMP_FORECAST] = {{0.53, 0.96}, {300, 465}, {0.150, 0.150, 0.125}},
    [KZ_RAMP_YEARS] = {{0.96, 0.58}, {100, 280}, {0.100, 0.115, 0.185}},
};

static kz_colour srgb_channel(double linear) {
    linear = fmin(fmax(linear, 0), 1);
    double encoded = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    return (kz_colour)lround(255 * encoded);
}

/* The matrices are those that define OKLab (Björn Ottosson, 2020). */
static kz_colour from_oklab(double lightness, double a, double b) {
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return srgb_channel(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16 |
           srgb_channel(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8 |
           srgb_channel(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

kz_colour kz_ramp_colour(kz_ramp ramp, double along) {
    const ramp_path *path = &paths[ramp];
    double t = fmin(fmax(along, 0), 1);
    double lightness = path->lightness[0] + t * (path->lightness[1] - path->lightness[0]);
    double hue = (path->hue[0] + t * (path->hue[1] - path->hue[0])) * M_PI / 180;
    double chroma = path->chroma[0] * (1 - t) * (1 - 2 * t) + path->chroma[1] * 4 * t * (1 - t) +
                    path->chroma[2] * t * (2 * t - 1);
    return from_oklab(lightness, chroma * cos(hue), chroma * sin(hue));
}

void kz_ramp_table(kz_ramp ramp, int count, kz_colour *colours) {
    for (int i = 0; i < count; i++)
        colours[i] = kz_ramp_colour(ramp, count > 1 ? (double)i / (count - 1) : 1);
}

double kz_ramp_opacity(kz_ramp ramp, double along) {
    /* From nothing at a chance of 0.1% to whole at 2%. */
    if (ramp == KZ_RAMP_FORECAST)
        return fmin(fmax(along / 0.24, 0), 1);
    return ramp == KZ_RAMP_CHANCE ? pow(fmin(fmax(2 * along, 0), 1), 0.75) : 1;
}

kz_colour kz_blend(kz_colour ground, kz_colour colour, double opacity) {
    kz_colour share = (kz_colour)(256 * opacity + 0.5);
    kz_colour red_and_blue = (colour & 0xff00ff) * share + (ground & 0xff00ff) * (256 - share);
    kz_colour green = (colour & 0xff00) * share + (ground & 0xff00) * (256 - share);
    return (red_and_blue >> 8 & 0xff00ff) | (green >> 8 & 0xff00);
}

kz_colour kz_ramp_colour_over(kz_ramp ramp, double along, double habitat_along) {
    return kz_blend(kz_ramp_colour(KZ_RAMP_HABITAT, habitat_along), kz_ramp_colour(ramp, along),
                    kz_ramp_opacity(ramp, along));
}

kz_ramp kz_ramp_for(const char *variable) {
    if (kz_is_layer_map(variable) || strcmp(variable, "hosts") == 0 ||
        strncmp(variable, "posterior_", strlen("posterior_")) == 0)
        return KZ_RAMP_LAYER;
    if (strncmp(variable, "arrival", strlen("arrival")) == 0)
        return KZ_RAMP_ARRIVAL;
    if (strcmp(variable, KZ_FIRST_RECORDED_MAP) == 0)
        return KZ_RAMP_YEARS;
    if (strcmp(variable, "window_variance") == 0)
        return KZ_RAMP_VARIANCE;
    if (kz_is_chance_map(variable) || kz_is_among(variable, "abundance_mean|abundance_variance"))
        return KZ_RAMP_CHANCE;
    return KZ_RAMP_ABUNDANCE;
}
