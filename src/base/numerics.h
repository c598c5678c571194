/* Special functions, quadrature, roots and quasi-random points, from Boost. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* The same for Gamma(shape, 1) and for Beta(a, b). */
double kz_inverse_gamma(double shape, double share);
double kz_inverse_beta(double a, double b, double share);

/* Adaptive Gauss-Kronrod quadrature. Halves the interval until each part is right to eight digits,
 * or to within `negligible`. */
double kz_integrate(kz_function function, double from, double to, double negligible);

enum { KZ_KRONROD_NODES = 16 };

/* That quadrature's rule on -1 to 1, for callers with vectors: 15 nodes, and one of no weight. The
 * `errors` are its weights less those of Gauss's rule on 7 of them. */
typedef struct {
    double nodes[KZ_KRONROD_NODES], weights[KZ_KRONROD_NODES], errors[KZ_KRONROD_NODES];
} kz_kronrod_rule;

const kz_kronrod_rule *kz_kronrod(void);

/* The fewest significant digits that read back as the number. */
int kz_least_digits(double number);

/* Writes the number as %g does with that many digits, in any locale. */
void kz_write_decimal(double number, int digits, char *text, size_t size);

/* Reads a number with a decimal point, in any locale. Returns what follows it, or NULL. */
const char *kz_read_decimal(const char *text, const char *end, double *number);

/* Where a decreasing function crosses zero, by bisection; the nearer end if it does not. */
double kz_bisect(kz_function function, double from, double to);

/* The first points of the Sobol sequence, the origin included, in 32 bits a coordinate. False if
 * memory runs out. */
bool kz_sobol_bits(uint32_t *bits, size_t count, size_t dimensions);

#ifdef __cplusplus
}
#endif
