/* A kernel's survival function within a radius, and its integrals, as Chebyshev series on panels.
 * A stencil needs them at thousands of distances, and the kernel is then evaluated at a few. */
#pragma once

#include "dispersal/distance.h"

enum { KZ_SERIES_TERMS = 19 }; /* odd */

typedef enum {
    KZ_TAIL_CHANCE,        /* of going beyond a distance, but not beyond the radius */
    KZ_TAIL_INTEGRAL,      /* of that, from the distance to the radius */
    KZ_TAIL_TWICE_WEIGHED, /* the same of that times twice the distance */
    KZ_TAIL_SERIES,
} kz_tail_series_kind;

/* The series' variable goes from -1 to 1 between these distances. */
typedef struct {
    double from, to;
    double terms[KZ_TAIL_SERIES][KZ_SERIES_TERMS];
} kz_tail_panel;

/* Panels in a row. They end early where the chance has become negligible. */
typedef struct {
    kz_tail_panel *panels; /* the caller frees them */
    size_t count;
} kz_tail_series;

/* From `from` to `radius`. Chances are right to eleven digits from `nearest` on, and so are the
 * integrals everywhere. */
bool kz_tail_series_fit(kz_tail_series *series, const kz_distance *distance, double from,
                        double nearest, double radius, kz_error *error);

/* The first panel that ends beyond the distance, or `count`. */
size_t kz_tail_panel_of(const kz_tail_series *series, double metres);

/* By Clenshaw's recurrence, on the even and the odd terms side by side. */
static inline double kz_chebyshev_sum(const double terms[KZ_SERIES_TERMS], double x) {
    double twice = 4 * x * x - 2; /* the polynomial of degree 2, doubled */
    double even[2] = {terms[KZ_SERIES_TERMS - 1], 0};
    double odd[2] = {terms[KZ_SERIES_TERMS - 2], 0};
#pragma GCC unroll 16
    for (int k = KZ_SERIES_TERMS - 3; k > 0; k -= 2) {
        double next_even = (terms[k] - even[1]) + twice * even[0];
        double next_odd = (terms[k - 1] - odd[1]) + twice * odd[0];
        even[1] = even[0];
        even[0] = next_even;
        odd[1] = odd[0];
        odd[0] = next_odd;
    }
    return (terms[0] - even[1]) + twice / 2 * even[0] + x * (odd[0] - odd[1]);
}
