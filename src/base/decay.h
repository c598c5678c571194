/* An exponential function for loops that are to be vectorised, which the C library's prevents. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* exp(-x) for x from 0 up, to within 1e-15 of itself. Below 1e-260 it is 0, as numbers near
 * underflow are slow. */
static inline double kz_decay(double x) {
    const double to_integer = 0x1.8p52;
    bool is_negligible = x > 600;
    x = is_negligible ? 600 : x;
    double shifted = to_integer - x * 0x1.71547652b82fep0;
    double doublings = shifted - to_integer;
    double rest = (-x - doublings * 0x1.62e42feep-1) - doublings * 0x1.a39ef35793c76p-33;
    double series = 0;
    double factorial = 479001600;
#pragma GCC unroll 13
    for (int power = 12; power >= 0; power--) {
        series = series * rest + 1 / factorial;
        factorial /= power ? power : 1;
    }
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52;
    double scale;
    memcpy(&scale, &bits, sizeof scale);
    return is_negligible ? 0 : series * scale;
}
