#include "dispersal/crossings.h"

#include "base/decay.h"
#include "base/vectorised.h"

#include <math.h>

enum { NODES = KZ_KRONROD_NODES, MOST_HALVINGS = 24 };

/* A line where it lies within one panel. */
typedef struct {
    const kz_lines *lines;
    double away;
    const kz_tail_panel *panel;
    double metres_per_metre; /* 0 takes the moments of the panel's start in every direction */
} stretch;

typedef struct {
    double sums[KZ_MOMENTS], errors[KZ_MOMENTS];
} estimate;

void kz_lines_turn(kz_lines *lines, int east, int north, bool upright) {
    const kz_radial *radial = lines->radial;
    lines->cut_count = 0;
    if (radial->concentration == 0)
        return;
    double x = east * sin(radial->toward);
    double y = north * cos(radial->toward);
    lines->wind_across = upright ? x : y;
    lines->wind_along = upright ? y : x;
    double toward = atan2(lines->wind_along, lines->wind_across);
    for (int cut = 0; cut < KZ_WIND_CUTS && radial->widest_deviation < M_PI; cut++) {
        double angle = toward + radial->widest_deviation * (cut - 2) / 2;
        if (angle > 0 && angle < M_PI_2)
            lines->cuts[lines->cut_count++] = tan(angle);
    }
}

/* In an order that does not depend on the width of vectors. */
static inline double weighted_sum(const double *values, const double *weights) {
    double parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = (values[i] * weights[i] + values[i + 8] * weights[i + 8]) +
                   (values[i + 4] * weights[i + 4] + values[i + 12] * weights[i + 12]);
    return (parts[0] + parts[2]) + (parts[1] + parts[3]);
}

KZ_VECTORISED
static void apply_rule(const stretch *line, double from, double to, estimate *result) {
    const kz_lines *lines = line->lines;
    const kz_tail_panel *panel = line->panel;
    double half = (to - from) / 2;
    double away = line->away;
    double per_metre = 2 / (panel->to - panel->from);
    double metres[NODES], x[NODES], across[NODES], along[NODES], density[NODES];
#pragma omp simd
    for (int i = 0; i < NODES; i++) {
        double place = from + half * (1 + lines->rule->nodes[i]);
        double distance = sqrt(away * away + place * place);
        double inverse = 1 / distance;
        across[i] = away * inverse;
        along[i] = place * inverse;
        density[i] = half * lines->radial->peak * across[i] * inverse;
        metres[i] = distance * line->metres_per_metre;
        x[i] = (metres[i] - panel->from) * per_metre - 1;
    }
    if (lines->radial->concentration > 0) {
#pragma omp simd
        for (int i = 0; i < NODES; i++) {
            double chord_across = across[i] - lines->wind_across;
            double chord_along = along[i] - lines->wind_along;
            density[i] *= kz_decay(lines->radial->concentration / 2 *
                                   (chord_across * chord_across + chord_along * chord_along));
        }
    }
    double values[KZ_MOMENTS][NODES];
    int count = lines->radial->start_anywhere ? KZ_MOMENTS : 1;
    if (count == 1) {
#pragma omp simd
        for (int i = 0; i < NODES; i++)
            values[0][i] = density[i] * kz_chebyshev_sum(panel->terms[KZ_TAIL_CHANCE], x[i]);
    } else {
        /* The sums of r and of r squared over those who go beyond a distance, by parts. */
#pragma omp simd
        for (int i = 0; i < NODES; i++) {
            double chance = kz_chebyshev_sum(panel->terms[KZ_TAIL_CHANCE], x[i]);
            double first =
                metres[i] * chance + kz_chebyshev_sum(panel->terms[KZ_TAIL_INTEGRAL], x[i]);
            double second = metres[i] * metres[i] * chance +
                            kz_chebyshev_sum(panel->terms[KZ_TAIL_TWICE_WEIGHED], x[i]);
            values[0][i] = density[i] * chance;
            values[KZ_TIMES_ACROSS][i] = density[i] * first * across[i];
            values[KZ_TIMES_ALONG][i] = density[i] * first * along[i];
            values[KZ_MOMENTS - 1][i] = density[i] * second * across[i] * along[i];
        }
    }
    *result = (estimate){0};
    for (int moment = 0; moment < count; moment++) {
        result->sums[moment] = weighted_sum(values[moment], lines->rule->weights);
        result->errors[moment] = weighted_sum(values[moment], lines->rule->errors);
    }
}

/* Halves the interval until each moment is right to eight digits by the rule of lower order. */
static void integrate(const stretch *line, double from, double to, int halvings,
                      double moments[KZ_MOMENTS]) {
    const kz_radial *radial = line->lines->radial;
    double side = radial->width < radial->height ? radial->width : radial->height;
    const double units[KZ_MOMENTS] = {1, side, side, side * side};
    double negligible =
        1e3 * line->lines->noise + 1e-12 * line->panel->terms[KZ_TAIL_CHANCE][0] + 1e-30;
    estimate result;
    apply_rule(line, from, to, &result);
    bool is_rough = false;
    for (int i = 0; i < KZ_MOMENTS; i++)
        is_rough |= fabs(result.errors[i]) > 1e-8 * fabs(result.sums[i]) + negligible * units[i];
    if (is_rough && halvings < MOST_HALVINGS) {
        integrate(line, from, (from + to) / 2, halvings + 1, moments);
        integrate(line, (from + to) / 2, to, halvings + 1, moments);
        return;
    }
    for (int i = 0; i < KZ_MOMENTS; i++)
        moments[i] += result.sums[i];
}

static void integrate_between_cuts(const stretch *line, double from, double to,
                                   double moments[KZ_MOMENTS]) {
    for (int i = 0; i < line->lines->cut_count; i++) {
        double cut = line->away * line->lines->cuts[i];
        if (from < cut && cut < to) {
            integrate(line, from, cut, 0, moments);
            from = cut;
        }
    }
    integrate(line, from, to, 0, moments);
}

void kz_add_crossing(const kz_lines *lines, double away, double from, double to,
                     double moments[KZ_MOMENTS]) {
    const kz_tail_series *series = lines->series;
    for (size_t i = kz_tail_panel_of(series, sqrt(away * away + from * from));
         i < series->count && from < to; i++) {
        const kz_tail_panel *panel = &series->panels[i];
        double end = sqrt((panel->to - away) * (panel->to + away));
        end = end < to ? end : to;
        if (from < end) {
            integrate_between_cuts(&(stretch){lines, away, panel, 1}, from, end, moments);
            from = end;
        }
    }
}

void kz_add_departures(const kz_lines *lines, double chance, double moments[KZ_MOMENTS]) {
    kz_tail_panel start = {0, 1, {{chance}}};
    if (lines->radial->start_anywhere && lines->series->count)
        for (int kind = KZ_TAIL_INTEGRAL; kind < KZ_TAIL_SERIES; kind++)
            start.terms[kind][0] = kz_chebyshev_sum(lines->series->panels->terms[kind], -1);
    integrate_between_cuts(&(stretch){lines, 1, &start, 0}, 0, 1, moments);
}
