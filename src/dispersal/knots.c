#include "dispersal/knots.h"

#include <math.h>
#include <string.h>

size_t kz_count_up_to(kz_numbers rising, double value) {
    size_t low = 0;
    size_t high = rising.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rising.values[middle] <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void kz_polynomial_through(int count, const double *x, const double *y, double *powers) {
    memcpy(powers, y, (size_t)count * sizeof *y);
    for (int order = 1; order < count; order++)
        for (int i = count - 1; i >= order; i--)
            powers[i] = (powers[i] - powers[i - 1]) / (x[i] - x[i - order]);
    for (int order = count - 2; order >= 0; order--)
        for (int i = order; i < count - 1; i++)
            powers[i] -= x[order] * powers[i + 1];
}

/* Between two knots, the integral is a polynomial in the share of the way that is still to go. */
void kz_tail_integral_fill(const kz_tail_integral *integral) {
    enum { POINTS = KZ_TAIL_INTEGRAL_TERMS - 1 };
    double to_go[POINTS];
    for (int i = 0; i < POINTS; i++)
        to_go[i] = (1 - cos(M_PI * (i + 0.5) / POINTS)) / 2;
    const double *knots = integral->knots.values;
    double sum = 0;
    for (size_t next = integral->knots.count - 1; next > 0; next--) {
        double width = knots[next] - knots[next - 1];
        double values[POINTS];
        for (int i = 0; i < POINTS; i++)
            values[i] =
                integral->function.at(integral->function.context, knots[next] - to_go[i] * width);
        double *terms = integral->terms + KZ_TAIL_INTEGRAL_TERMS * next;
        kz_polynomial_through(POINTS, to_go, values, terms + 1);
        terms[0] = sum;
        for (int power = 1; power <= POINTS; power++)
            sum += terms[power] *= width / power;
    }
    integral->terms[0] = sum;
}

double kz_tail_integral_from(const kz_tail_integral *integral, double x) {
    const double *knots = integral->knots.values;
    size_t next = kz_count_up_to(integral->knots, x);
    if (next == 0 || next == integral->knots.count)
        return next ? 0 : integral->terms[0];
    const double *terms = integral->terms + KZ_TAIL_INTEGRAL_TERMS * next;
    double to_go = (knots[next] - x) / (knots[next] - knots[next - 1]);
    double sum = 0;
    for (int power = KZ_TAIL_INTEGRAL_TERMS - 1; power >= 0; power--)
        sum = sum * to_go + terms[power];
    return sum;
}
