/* Piecewise polynomials on rising knots. */
#pragma once

#include "base/numerics.h"
#include "scenario/scenario.h"

/* How many of the rising numbers are at most `value`. */
size_t kz_count_up_to(kz_numbers rising, double value);

/* The coefficients of the polynomial through `count` points, from the constant up. */
void kz_polynomial_through(int count, const double *x, const double *y, double *powers);

enum { KZ_TAIL_INTEGRAL_TERMS = 9 };

/* The integral of a function from any point to the last of some knots, between which it is
 * smooth. The caller owns the knots, and KZ_TAIL_INTEGRAL_TERMS `terms` for each. */
typedef struct {
    kz_function function;
    kz_numbers knots;
    double *terms;
} kz_tail_integral;

void kz_tail_integral_fill(const kz_tail_integral *integral);
double kz_tail_integral_from(const kz_tail_integral *integral, double x);
