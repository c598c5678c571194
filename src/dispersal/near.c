/* What lands in a rectangle is what enters over its near sides less what leaves over its far
 * ones, and each of those is an integral over direction of the chance of going that far.
 *
 * From a cell's centre the rectangles are the cells. From anywhere in a cell they are the
 * rectangles between centres, and a displacement is shared bilinearly among their corners; that
 * takes the means of x, y and xy in each, which cross the sides in the same way.
 *
 * One quadrant is done at a time, with x and y both positive. */
#include "dispersal/near.h"

#include "dispersal/crossings.h"

#include <stdlib.h>

/* The bits of a moment say which of x and y, in cells, it is multiplied by. */
enum { TIMES_X = 1, TIMES_Y = 2 };

typedef struct {
    const kz_radial *radial;
    double radius, further; /* the share `further` goes beyond the radius, and is left out */
    int east, north;        /* the quadrant: each is 1 or -1 */
    int reach_rows, reach_cols;
    double *weights;
    double cols_per_metre, rows_per_metre;
} disc;

/* Where rectangle `index` begins along one axis, in cells. */
static double border(const disc *near, int index) {
    return near->radial->start_anywhere || index == 0 ? index : index - 0.5;
}

static void add_weight(const disc *near, int x, int y, double weight) {
    if (x > near->reach_cols || y > near->reach_rows)
        return;
    int row = near->reach_rows - near->north * y;
    int col = near->reach_cols + near->east * x;
    near->weights[row * (2 * near->reach_cols + 1) + col] += weight;
}

/* Credits the moments, times `sign`, to rectangle (x, y). */
static void deposit(const disc *near, int x, int y, const double moments[KZ_MOMENTS], double sign) {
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

/* Carries moments across the far side of rectangle (x, y) into its neighbour. With `departing` they
 * enter that rectangle instead. */
static void carry(const disc *near, int x, int y, bool upright, bool departing,
                  const double crossing[KZ_MOMENTS]) {
    const double moments[KZ_MOMENTS] = {
        crossing[0], crossing[upright ? KZ_TIMES_ACROSS : KZ_TIMES_ALONG] * near->cols_per_metre,
        crossing[upright ? KZ_TIMES_ALONG : KZ_TIMES_ACROSS] * near->rows_per_metre,
        crossing[KZ_TIMES_ACROSS | KZ_TIMES_ALONG] * near->cols_per_metre * near->rows_per_metre};
    deposit(near, x, y, moments, departing ? 1 : -1);
    if (!departing)
        deposit(near, x + upright, y + !upright, moments, 1);
}

/* Over the sides that are `upright`, or over the others. If the quadrant is `symmetric` about its
 * diagonal, the upright ones stand for both. */
static void cross_sides(const disc *near, const kz_lines *lines, bool upright, bool symmetric) {
    const kz_radial *radial = near->radial;
    double departures[KZ_MOMENTS] = {0};
    kz_add_departures(lines, kz_distance_beyond(&radial->distance, 0) - near->further, departures);
    carry(near, 0, 0, upright, true, departures);
    if (symmetric)
        carry(near, 0, 0, false, true, departures);
    double spacing = upright ? radial->width : radial->height;
    double length = upright ? radial->height : radial->width;
    double end = lines->series->count ? lines->series->panels[lines->series->count - 1].to : 0;
    for (int line = 0; line <= (upright ? near->reach_cols : near->reach_rows); line++) {
        double away = border(near, line + 1) * spacing;
        for (int side = 0; side <= (upright ? near->reach_rows : near->reach_cols); side++) {
            double from = border(near, side) * length;
            if (away * away + from * from >= end * end)
                break;
            double moments[KZ_MOMENTS] = {0};
            kz_add_crossing(lines, away, from, border(near, side + 1) * length, moments);
            carry(near, upright ? line : side, upright ? side : line, upright, false, moments);
            if (symmetric)
                carry(near, side, line, false, false, moments);
        }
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

/* Fills the zeroed weights with all who go some distance up to the radius. What would land beyond
 * the reach is left out. */
static bool fill(disc *near, kz_error *error) {
    const kz_radial *radial = near->radial;
    near->radius = fmin(near->radius, radial->distance.end);
    near->further = kz_distance_beyond(&radial->distance, near->radius);
    if (!(kz_distance_beyond(&radial->distance, 0) > near->further))
        return true;
    near->cols_per_metre = 1 / radial->width;
    near->rows_per_metre = 1 / radial->height;
    double nearest = border(near, 1) * fmin(radial->width, radial->height);
    kz_tail_series series;
    bool ok = kz_tail_series_fit(&series, &radial->distance, radial->start_anywhere ? 0 : nearest,
                                 nearest, near->radius, error);
    kz_lines lines = {radial, &series, kz_kronrod(),
                      .noise = radial->distance.noise + 4e-15 * near->further};
    bool windy = radial->concentration > 0;
    bool symmetric =
        !windy && radial->width == radial->height && near->reach_rows == near->reach_cols;
    for (int quadrant = 0; ok && quadrant < (windy ? 4 : 1); quadrant++) {
        near->east = quadrant & 1 ? -1 : 1;
        near->north = quadrant & 2 ? -1 : 1;
        for (int upright = symmetric; upright < 2; upright++) {
            kz_lines_turn(&lines, near->east, near->north, upright);
            cross_sides(near, &lines, upright, symmetric);
        }
    }
    if (!windy)
        mirror(near);
    free(series.panels);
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
            sum += near.weights[i] = near.weights[i] > 0 ? near.weights[i] : 0;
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
