#include "io/fill_values.h"

#include "base/vectorised.h"

#include <math.h>

/* No measurement comes near the ends of a 64-bit integer, or 1e20, which climate models write. */
#define BEYOND_DATA 9e18

/* The other numbers must stay within this share of a mark. */
#define APART 0.8

static bool is_mark(double number) {
    static const double marks[] = {
        -2147483648.0, -2147483647, -9999999, -999999, -99999, -32768, -32767,     -9999.9,
        -9999,         -999.9,      -999,     -128,    -99.99, -99.9,  -99,        255,
        9999,          32767,       65535,    99999,   999999, 999.9,  2147483647, 4294967295.0};
    bool found = fabs(number) >= BEYOND_DATA;
    for (size_t i = 0; !found && fabs(number) >= 99 && i < sizeof marks / sizeof *marks; i++)
        found = number == marks[i] || number == (float)marks[i];
    return found;
}

/* Widens the range, which holds 0, by the numbers strictly between `below` and `above`. */
KZ_VECTORISED
static void widen(const double *stored, size_t count, double below, double above, double *lowest,
                  double *highest) {
    double low = *lowest;
    double high = *highest;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < count; i++) {
        double number = stored[i] > below && stored[i] < above ? stored[i] : 0;
        low = number < low ? number : low;
        high = number > high ? number : high;
    }
    *lowest = low;
    *highest = high;
}

void kz_fill_search_add(kz_fill_search *search, const double *stored, size_t count) {
    kz_fill_search run = KZ_NEW_FILL_SEARCH;
    double below = -INFINITY;
    double above = INFINITY;
    /* A mark that matters is the run's least or greatest number, or next to such a mark. */
    for (bool marked = true; marked;) {
        run.lowest = run.highest = 0;
        widen(stored, count, below, above, &run.lowest, &run.highest);
        marked = is_mark(run.lowest) || is_mark(run.highest);
        if (is_mark(run.lowest)) {
            run.low_mark = fmin(run.low_mark, run.lowest);
            below = fmax(run.lowest, -BEYOND_DATA);
        }
        if (is_mark(run.highest)) {
            run.high_mark = fmax(run.high_mark, run.highest);
            above = fmin(run.highest, BEYOND_DATA);
        }
    }
#pragma omp critical(kz_fill_search)
    *search = (kz_fill_search){fmin(search->lowest, run.lowest), fmax(search->highest, run.highest),
                               fmin(search->low_mark, run.low_mark),
                               fmax(search->high_mark, run.high_mark)};
}

double kz_fill_search_result(const kz_fill_search *search) {
    if (search->lowest > APART * search->low_mark)
        return search->low_mark;
    /* A map of 0 and 255 alone is a mask. */
    bool mask = search->high_mark == 255 && search->highest == 0;
    return search->highest < APART * search->high_mark && !mask ? search->high_mark : 0;
}
