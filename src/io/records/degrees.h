/* Longitudes and latitudes as people write them. */
#pragma once

#include <stdbool.h>

typedef struct {
    double size;     /* in degrees, without its sign */
    bool negative;   /* it has a minus */
    char hemisphere; /* N, S, E or W; 0 if it names none */
} kz_degrees;

/* Reads -1.8, 1.8W, W 1.8°, 1°48'W, 1° 48' 00.0" W, 1d48m00sW, 1:48:00 and 1 48 00. */
bool kz_parse_degrees(const char *text, kz_degrees *degrees);

/* N, S, E or W for "w" or "West"; otherwise 0. */
char kz_hemisphere_of(const char *word);
