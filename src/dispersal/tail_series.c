#include "dispersal/tail_series.h"

#include "dispersal/knots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the chance. Multiplying by the distance and integrating each add one. */
enum { DEGREE = KZ_SERIES_TERMS - 3, MOST_HALVINGS = 48 };

static const double TOLERANCE = 1e-11, NEGLIGIBLE = 1e-30;

typedef struct {
    kz_tail_series *series;
    size_t room;
    const kz_distance *distance;
    double nearest, further;
    double least_integral; /* from 0, by what has been seen so far */
    bool has_ended;
    double cosines[2 * DEGREE];
    kz_error *error;
} fitter;

/* Both ends are among the points, so no fall of the chance goes unseen. The first is at `to`. */
static void sample(fitter *fit, const kz_tail_panel *panel, double chances[DEGREE + 1]) {
    double half = (panel->to - panel->from) / 2;
    for (int i = 0; i <= DEGREE; i++) {
        double metres = i ? panel->from + half * (1 + fit->cosines[i]) : panel->to;
        double chance = kz_distance_beyond(fit->distance, metres) - fit->further;
        chances[i] = chance > 0 ? chance : 0;
        if (metres * chance > fit->least_integral)
            fit->least_integral = metres * chance;
    }
}

static void interpolate(const fitter *fit, const double values[DEGREE + 1], double *terms) {
    for (int k = 0; k <= DEGREE; k++) {
        double sum = (values[0] + (k % 2 ? -values[DEGREE] : values[DEGREE])) / 2;
        for (int i = 1; i < DEGREE; i++)
            sum += values[i] * fit->cosines[i * k % (2 * DEGREE)];
        terms[k] = sum * (k % DEGREE ? 2.0 : 1.0) / DEGREE;
    }
}

static bool is_resolved(const fitter *fit, const kz_tail_panel *panel, double first, double last) {
    const double *terms = panel->terms[KZ_TAIL_CHANCE];
    double width = panel->to - panel->from;
    double error = fabs(terms[DEGREE - 1]) + fabs(terms[DEGREE]);
    /* The chance is rounded, and so is the distance at which it is taken. */
    double noise = fit->distance->noise + 4e-15 * (first + fit->further) +
                   1e-15 * (first - last) * (panel->to / width);
    return error <= TOLERANCE * last + noise + NEGLIGIBLE ||
           (panel->to <= fit->nearest && error * width <= TOLERANCE / 64 * fit->least_integral);
}

static bool append(fitter *fit, const kz_tail_panel *panel) {
    kz_tail_series *series = fit->series;
    if (series->count == fit->room) {
        fit->room = 2 * fit->room + 8;
        kz_tail_panel *more = realloc(series->panels, fit->room * sizeof *more);
        if (!more)
            return kz_fail(fit->error, "out of memory for the series of a kernel");
        series->panels = more;
    }
    series->panels[series->count++] = *panel;
    return true;
}

static bool add_panels(fitter *fit, double from, double to, int halvings) {
    kz_tail_panel panel = {from, .to = to};
    double chances[DEGREE + 1];
    sample(fit, &panel, chances);
    fit->has_ended |= chances[DEGREE] <= NEGLIGIBLE;
    if (fit->has_ended)
        return true;
    interpolate(fit, chances, panel.terms[KZ_TAIL_CHANCE]);
    double middle = from + (to - from) / 2;
    if (halvings == MOST_HALVINGS || !(from < middle && middle < to) ||
        is_resolved(fit, &panel, chances[DEGREE], chances[0]))
        return append(fit, &panel);
    return add_panels(fit, from, middle, halvings + 1) && add_panels(fit, middle, to, halvings + 1);
}

/* The series of `beyond` plus the integral up to the panel's end. Returns it at the panel's start.
 */
static double integrate(const double *terms, double half, double beyond, double *integral) {
    integral[0] = beyond;
    double whole = beyond;
    for (int k = 1; k < KZ_SERIES_TERMS; k++) {
        double next = k + 1 < KZ_SERIES_TERMS ? terms[k + 1] : 0;
        double term = half * ((k == 1 ? 2 : 1) * terms[k - 1] - next) / (2 * k);
        integral[k] = -term;
        integral[0] += term;
        whole += k % 2 ? 2 * term : 0;
    }
    return whole;
}

static void add_integrals(const kz_tail_series *series) {
    double plain = 0;
    double weighed = 0;
    for (size_t i = series->count; i-- > 0;) {
        kz_tail_panel *panel = &series->panels[i];
        const double *chance = panel->terms[KZ_TAIL_CHANCE];
        double half = (panel->to - panel->from) / 2;
        double product[KZ_SERIES_TERMS] = {0};
        for (int k = 0; k <= DEGREE; k++) {
            product[k] += (panel->from + panel->to) * chance[k];
            product[k + 1] += half * chance[k];
            product[abs(k - 1)] += half * chance[k];
        }
        plain = integrate(chance, half, plain, panel->terms[KZ_TAIL_INTEGRAL]);
        weighed = integrate(product, half, weighed, panel->terms[KZ_TAIL_TWICE_WEIGHED]);
    }
}

bool kz_tail_series_fit(kz_tail_series *series, const kz_distance *distance, double from,
                        double nearest, double radius, kz_error *error) {
    *series = (kz_tail_series){0};
    fitter fit = {series,        0, distance, nearest, kz_distance_beyond(distance, radius),
                  .error = error};
    for (int i = 0; i < 2 * DEGREE; i++)
        fit.cosines[i] = i <= DEGREE / 2 ? sin(M_PI * (0.5 - (double)i / DEGREE))
                         : i <= DEGREE   ? -fit.cosines[DEGREE - i]
                                         : fit.cosines[2 * DEGREE - i];
    kz_numbers corners = kz_distance_corners(distance);
    for (size_t corner = kz_count_up_to(corners, from); from < radius; corner++) {
        double to = corner < corners.count ? fmin(corners.values[corner], radius) : radius;
        if (!add_panels(&fit, from, to, 0))
            return false;
        from = to;
    }
    add_integrals(series);
    return true;
}

size_t kz_tail_panel_of(const kz_tail_series *series, double metres) {
    size_t low = 0;
    size_t high = series->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (series->panels[middle].to <= metres)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
