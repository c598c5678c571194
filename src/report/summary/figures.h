/* Numbers as the terminal shows them. */
#pragma once

typedef struct {
    char text[40];
} kz_figure;

/* At least `digits` significant digits, and no exponent unless the number is vast or minute. */
kz_figure kz_plain_figure(double value, int digits);

/* "86.5%". Only none is "0%", and only all is "100%". */
kz_figure kz_percent_figure(double share);
