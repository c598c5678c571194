/* Special functions, quadrature and roots, from Boost.Math. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double (*at)(const void *context, double x);
    const void *context;
} kz_function;

/* The chance that a Gamma(shape, 1) variable exceeds x. */
double kz_gamma_tail(double shape, double x);

/* The value that has `share` of Student's t distribution below it. */
double kz_student_quantile(double degrees_of_freedom, double share);

/* Halves the interval until each part is right to eight digits, or to within `negligible`. */
double kz_integrate(kz_function function, double from, double to, double negligible);

/* Where a falling function crosses zero; the nearer end if it does not. */
double kz_root(kz_function function, double from, double to);

#ifdef __cplusplus
}
#endif
