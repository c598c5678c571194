/* Functions that are a polynomial from each of some rising knots to the next. */
#pragma once

#include "base/numerics.h"
#include "scenario/scenario.h"

/* How many of the rising numbers are at most `value`. */
size_t kz_count_up_to(kz_numbers rising, double value);

/* The coefficients of the polynomial through `count` points, from the constant up. */
void kz_polynomial_through(int count, const double *x, const double *y, double *powers);

enum { KZ_REMAINDER_TERMS = 9 };

/* The integral of a function from any point to the last of some knots, between which it is
 * smooth. The caller owns the knots, and KZ_REMAINDER_TERMS `terms` for each. */
typedef struct {
    kz_function function;
    kz_numbers knots;
    double *terms;
} kz_remainder;

void kz_remainder_fill(const kz_remainder *remainder);
double kz_remainder_from(const kz_remainder *remainder, double x);
