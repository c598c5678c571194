#include "result/reliability.h"

void kz_reliability_add(kz_reliability *sum, const kz_reliability *more) {
    for (int bin = 0; bin < KZ_RELIABILITY_BINS; bin++) {
        sum->cases[bin] += more->cases[bin];
        sum->expected[bin] += more->expected[bin];
        sum->events[bin] += more->events[bin];
    }
}

void kz_arrays_reliability(kz_arrays *arrays, const char *across, const kz_reliability *tables) {
    static const char *const names[][2] = {
        {"reliability_cells", "scored cells that were given such a chance"},
        {"reliability_expected", "sum of their chances"},
        {"reliability_observed", "those that were then recorded"}};
    const char *const axis = "reliability_bin";
    kz_arrays_axis(arrays, axis, "range of chances", KZ_RELIABILITY_BINS, NULL);
    kz_arrays_numbers(arrays, "reliability_from", "least chance", axis, NULL, KZ_RELIABILITY_BOUNDS,
                      1);
    kz_arrays_numbers(arrays, "reliability_to", "greatest chance", axis, NULL,
                      KZ_RELIABILITY_BOUNDS + 1, 1);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        kz_arrays_numbers(arrays, names[i][0], names[i][1], axis, across, &(double){0}, 0);
        if (arrays->failed)
            return;
        kz_array *added = &arrays->items[arrays->count - 1];
        for (size_t col = 0; col < added->cols; col++) {
            const double *sums[] = {tables[col].cases, tables[col].expected, tables[col].events};
            for (size_t bin = 0; bin < KZ_RELIABILITY_BINS; bin++)
                added->numbers[bin * added->cols + col] = sums[i][bin];
        }
    }
}
