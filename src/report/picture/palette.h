/* The colours of every map. Lightness changes evenly along each ramp, and an invasion is always
 * lighter than its habitat, so a picture reads the same in grey or with any colour blindness. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t kz_colour; /* 0xRRGGBB, in sRGB */

enum {
    KZ_COLOUR_OUTSIDE = 0x0b0f16, /* cells without data */
};

typedef enum {
    KZ_RAMP_HABITAT,   /* slate to dull green: what the others are drawn over */
    KZ_RAMP_ABUNDANCE, /* crimson through orange to pale yellow */
    KZ_RAMP_ARRIVAL,   /* pale yellow for the earliest, through green to blue */
    KZ_RAMP_VARIANCE,  /* violet through pink to white */
    KZ_RAMP_CHANCE, /* dull red to vivid gold, fading out at the low end: summaries of replicates */
    KZ_RAMP_LAYER,  /* navy through teal to pale yellow: a map that is shown alone */
    KZ_RAMP_FORECAST, /* violet through red to pale yellow, along the fourth root of a chance */
    KZ_RAMP_YEARS,    /* as arrival, for the years of first records */
    KZ_RAMP_COUNT,
} kz_ramp;

/* `along` runs from 0 to 1. Anything beyond takes the nearer end, and NaN the first. */
kz_colour kz_ramp_colour(kz_ramp ramp, double along);

/* `count` evenly spaced colours, both ends included. */
void kz_ramp_table(kz_ramp ramp, int count, kz_colour *colours);

/* How much of the habitat a colour hides, from 0 to 1. Under a fat tail some replicate reaches
 * nearly every cell, so a small chance must not look like an invasion. */
double kz_ramp_opacity(kz_ramp ramp, double along);
kz_colour kz_blend(kz_colour ground, kz_colour colour, double opacity);

/* What the ramp looks like over a place on the habitat's ramp. */
kz_colour kz_ramp_colour_over(kz_ramp ramp, double along, double habitat_along);

/* The ramp for a result's variable. Those with KZ_RAMP_LAYER need no habitat beneath. */
kz_ramp kz_ramp_for(const char *variable);
