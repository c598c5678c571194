/* The 2dt kernel as a weighted sum of fixed terms: a blur for each level of splines, and near a
 * cell a term for each distance, which makes up the exact value there. */
#pragma once

#include "study/forecast/fit/splines.h"

enum {
    KZ_NEAR_REACH = 3,
    KZ_MAX_NEAR_TERMS = (KZ_NEAR_REACH + 1) * (KZ_NEAR_REACH + 1) - 1,
    KZ_MAX_KERNEL_TERMS = KZ_MAX_SPLINE_LEVELS + KZ_MAX_NEAR_TERMS,
    KZ_MAX_PROBES = 96
};

/* The levels come first, and then the near terms. */
typedef struct {
    int count, levels;
    double cell_width, cell_height;
    double spacings[KZ_MAX_SPLINE_LEVELS];
    int near_term[KZ_NEAR_REACH + 1][KZ_NEAR_REACH + 1]; /* by rows and columns apart, or -1 */
    struct {
        int rows, cols;
        double blurs[KZ_MAX_SPLINE_LEVELS];
    } near[KZ_MAX_NEAR_TERMS];

    /* The distances at which the levels' weights are fitted. */
    int probe_count;
    struct {
        double distance, blurs[KZ_MAX_SPLINE_LEVELS];
    } probes[KZ_MAX_PROBES];
} kz_kernel_terms;

void kz_kernel_terms_init(kz_kernel_terms *terms, const kz_splines *splines);

/* The terms' weights, none negative, for a kernel that is 1 at three columns' distance. `scale` is
 * in cell widths. They are smooth in both parameters. */
void kz_kernel_weights(const kz_kernel_terms *terms, double scale, double shape, double *weights);
