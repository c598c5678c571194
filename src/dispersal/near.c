/* What lands in a rectangle is what enters over its near sides less what leaves over its far
 * ones, and each of those is an integral over direction of the chance of going that far.
 *
 * From a cell's centre the rectangles are the cells. From anywhere in a cell they are the
 * rectangles between centres, and a displacement is shared bilinearly among their corners; that
 * takes the means of x, y and xy in each, which cross the sides in the same way.
 *
 * One quadrant is done at a time, with x and y both positive. */
#include "dispersal/near.h"

#include "dispersal/knots.h"
#include "dispersal/tables.h"

#include <stdlib.h>

/* The bits of a moment say which of x and y it is multiplied by. */
enum { TIMES_X = 1, TIMES_Y = 2, MOMENTS = 4 };

typedef struct {
    const kz_radial *radial;
    double radius, further;        /* the share `further` goes beyond the radius, and is left out */
    kz_tail_integral integrals[2]; /* of the chance, and of twice the distance times it */
    int east, north;               /* the quadrant: each is 1 or -1 */
    int reach_rows, reach_cols;
    double *weights;
} disc;

static double within_beyond(const void *context, double metres) {
    const disc *near = context;
    if (metres >= near->radius)
        return 0;
    return fmax(kz_distance_beyond(&near->radial->distance, metres) - near->further, 0);
}

static double within_beyond_twice(const void *context, double metres) {
    return 2 * metres * within_beyond(context, metres);
}

/* The sum of 1, r or r squared over those who go beyond `metres`, by parts. */
static double moment_beyond(const disc *near, int moment, double metres) {
    double chance = within_beyond(near, metres);
    if (moment == 0)
        return chance;
    if (moment == (TIMES_X | TIMES_Y))
        return metres * metres * chance + kz_tail_integral_from(&near->integrals[1], metres);
    return metres * chance + kz_tail_integral_from(&near->integrals[0], metres);
}

/* A line `away` metres from the source, along y if `upright`. Angles are from its normal. */
typedef struct {
    const disc *near;
    bool upright;
    double away;
    int moment;
} side;

static double bearing_of(const side *line, double angle) {
    double from_y = line->upright ? M_PI_2 - angle : angle;
    return line->near->east * (line->near->north > 0 ? from_y : M_PI - from_y);
}

static double angle_of(const side *line, double bearing) {
    double turned = line->near->east * bearing;
    double from_y = line->near->north > 0 ? turned : M_PI - turned;
    return remainder(line->upright ? M_PI_2 - from_y : from_y, 2 * M_PI);
}

/* In cells, so that one tolerance serves every moment. */
static double crossing_at(const void *context, double angle) {
    const side *line = context;
    const kz_radial *radial = line->near->radial;
    double across = cos(angle);
    double value = moment_beyond(line->near, line->moment, line->away / across) *
                   kz_radial_direction_density(radial, bearing_of(line, angle));
    if (line->moment & TIMES_X)
        value *= (line->upright ? across : sin(angle)) / radial->width;
    if (line->moment & TIMES_Y)
        value *= (line->upright ? sin(angle) : across) / radial->height;
    return value;
}

/* The next angle at which to cut the integral, so that quadrature misses no corner and no narrow
 * range of directions. */
static double next_cut(const side *line, double angle, double last) {
    const kz_radial *radial = line->near->radial;
    double after = angle + 1e-13;
    kz_numbers corners = kz_distance_corners(&radial->distance);
    size_t corner = kz_count_up_to(corners, line->away / cos(after));
    for (; corner < corners.count && line->away > 0; corner++) {
        double cut = acos(line->away / corners.values[corner]);
        if (cut > after) {
            last = fmin(last, cut);
            break;
        }
    }
    for (int part = -2; part <= 2 && radial->widest_deviation < M_PI; part++) {
        double cut = angle_of(line, radial->toward) + radial->widest_deviation * part / 2;
        if (cut > after)
            last = fmin(last, cut);
    }
    return last;
}

static double crossing(const side *line, double from, double to) {
    const disc *near = line->near;
    double noise = near->radial->distance.noise + 4e-15 * near->further;
    double negligible = 1e3 * noise + 1e-11 * within_beyond(near, line->away) + 1e-30;
    double sum = 0;
    while (from < to) {
        double cut = next_cut(line, from, to);
        sum += kz_integrate((kz_function){crossing_at, line}, from, cut, negligible);
        from = cut;
    }
    return sum;
}

/* Where rectangle `index` begins along one axis, in cells. */
static double border(const disc *near, int index) {
    return near->radial->start_anywhere ? index : fmax(index - 0.5, 0);
}

static void add_weight(const disc *near, int x, int y, double weight) {
    if (x > near->reach_cols || y > near->reach_rows)
        return;
    int row = near->reach_rows - near->north * y;
    int col = near->reach_cols + near->east * x;
    near->weights[row * (2 * near->reach_cols + 1) + col] += weight;
}

/* Credits the moments, times `sign`, to rectangle (x, y). */
static void deposit(const disc *near, int x, int y, const double moments[MOMENTS], double sign) {
    double all = sign * moments[0];
    if (!near->radial->start_anywhere) {
        add_weight(near, x, y, all);
        return;
    }
    double along_x = sign * moments[TIMES_X] - x * all;
    double along_y = sign * moments[TIMES_Y] - y * all;
    double both = sign * moments[TIMES_X | TIMES_Y] - x * along_y - y * along_x - x * y * all;
    add_weight(near, x, y, all - along_x - along_y + both);
    add_weight(near, x + 1, y, along_x - both);
    add_weight(near, x, y + 1, along_y - both);
    add_weight(near, x + 1, y + 1, both);
}

static void crossings(side line, double from, double to, double moments[MOMENTS]) {
    int count = line.near->radial->start_anywhere ? MOMENTS : 1;
    for (line.moment = 0; line.moment < count; line.moment++)
        moments[line.moment] = crossing(&line, from, to);
}

/* Carries what crosses the far side of rectangle (x, y) into its neighbour. */
static void cross_side(const disc *near, int x, int y, bool upright) {
    const kz_radial *radial = near->radial;
    double away =
        upright ? border(near, x + 1) * radial->width : border(near, y + 1) * radial->height;
    if (away >= near->radius)
        return;
    int along = upright ? y : x;
    double length = upright ? radial->height : radial->width;
    double from = atan2(border(near, along) * length, away);
    double to = fmin(atan2(border(near, along + 1) * length, away), acos(away / near->radius));
    double moments[MOMENTS] = {0};
    crossings((side){near, upright, away, 0}, from, to, moments);
    deposit(near, x, y, moments, -1);
    deposit(near, x + upright, y + !upright, moments, 1);
}

static void add_quadrant(const disc *near) {
    double moments[MOMENTS] = {0};
    crossings((side){near, true, 0, 0}, 0, M_PI_2, moments);
    deposit(near, 0, 0, moments, 1);
    for (int y = 0; y <= near->reach_rows; y++)
        for (int x = 0; x <= near->reach_cols; x++) {
            cross_side(near, x, y, true);
            cross_side(near, x, y, false);
        }
}

/* Copies the north-east quadrant to the others; the axes belong to two each. */
static void mirror(const disc *near) {
    ptrdiff_t pitch = 2 * near->reach_cols + 1;
    double *centre = near->weights + near->reach_rows * pitch + near->reach_cols;
    for (ptrdiff_t y = 0; y <= near->reach_rows; y++)
        for (ptrdiff_t x = 0; x <= near->reach_cols; x++) {
            double weight = centre[x - y * pitch] * (x ? 1 : 2) * (y ? 1 : 2);
            centre[x - y * pitch] = centre[x + y * pitch] = weight;
            centre[-x - y * pitch] = centre[-x + y * pitch] = weight;
        }
}

/* The inverse's knots are reused, since they are adapted to the distribution. They and the terms
 * are kept in `store`. */
static bool tabulate_moments(disc *near, kz_lookup *store, kz_error *error) {
    kz_inverse inverse;
    if (!kz_radial_distances(near->radial, -1, near->radius, store, &inverse, error))
        return false;
    size_t count = inverse.pieces + 1;
    size_t at = 0;
    double *knots = kz_table_extend(store, (1 + 2 * KZ_TAIL_INTEGRAL_TERMS) * count, &at, error);
    if (!knots)
        return false;
    for (size_t i = 0; i < count; i++)
        knots[i] = kz_inverse_knot(store->numbers, inverse, i);
    near->integrals[0] = (kz_tail_integral){{within_beyond, near}, {knots, count}, knots + count};
    near->integrals[1] = (kz_tail_integral){
        {within_beyond_twice, near}, {knots, count}, knots + (1 + KZ_TAIL_INTEGRAL_TERMS) * count};
    kz_tail_integral_fill(&near->integrals[0]);
    kz_tail_integral_fill(&near->integrals[1]);
    return true;
}

/* Fills the zeroed weights with all who go some distance up to the radius. What would land beyond
 * the reach is left out. */
static bool fill(disc *near, kz_error *error) {
    const kz_radial *radial = near->radial;
    near->radius = fmin(near->radius, radial->distance.end);
    near->further = kz_distance_beyond(&radial->distance, near->radius);
    if (!(within_beyond(near, 0) > 0))
        return true;
    kz_lookup store = {0};
    bool ok = !radial->start_anywhere || tabulate_moments(near, &store, error);
    bool windy = radial->concentration > 0;
    for (int quadrant = 0; ok && quadrant < (windy ? 4 : 1); quadrant++) {
        near->east = quadrant & 1 ? -1 : 1;
        near->north = quadrant & 2 ? -1 : 1;
        add_quadrant(near);
    }
    if (!windy)
        mirror(near);
    free((void *)store.numbers);
    return ok;
}

double kz_near_radius(const kz_radial *radial, int reach_rows, int reach_cols) {
    return fmin(kz_radial_radius(radial, reach_rows, radial->height),
                kz_radial_radius(radial, reach_cols, radial->width));
}

bool kz_near_add(const kz_radial *radial, int reach_rows, int reach_cols, double share,
                 double *weights, kz_error *error) {
    size_t count = (2 * (size_t)reach_rows + 1) * (2 * (size_t)reach_cols + 1);
    disc near = {.radial = radial,
                 .radius = kz_near_radius(radial, reach_rows, reach_cols),
                 .reach_rows = reach_rows,
                 .reach_cols = reach_cols,
                 .weights = kz_allocate(count, sizeof(double), error)};
    bool ok = near.weights && fill(&near, error);
    if (ok) {
        near.weights[count / 2] += 1 - kz_distance_beyond(&radial->distance, 0);
        /* Rounding leaves tiny weights, some negative, in the cells that nothing reaches. */
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += near.weights[i] = fmax(near.weights[i], 0);
        for (size_t i = 0; i < count && sum > 0; i++)
            weights[i] += share * (1 - near.further) * (near.weights[i] / sum);
    }
    free(near.weights);
    return ok;
}

bool kz_near_leaving(const kz_radial *radial, double *leaving, kz_error *error) {
    /* Whoever goes further than the cell's diagonal has left it. */
    double weights[9] = {0};
    disc near = {.radial = radial,
                 .radius = hypot(radial->width, radial->height),
                 .reach_rows = 1,
                 .reach_cols = 1,
                 .weights = weights};
    if (!fill(&near, error))
        return false;
    *leaving = fmax(kz_distance_beyond(&radial->distance, 0) - weights[4], 0);
    return true;
}
