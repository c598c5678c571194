#include "report/spread.h"

#include "geo/compass.h"
#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

/* A disc that touches the sides of a square fills this much of it. */
static const double full_map = M_PI / 4;

/* A straight edge cuts a sector's middle at cos(22.5 degrees) of the distance to its corners. */
static const double full_sector = 0.92;

struct kz_fronts {
    const kz_grid *grid;
    double origin_x, origin_y;
    int steps;
    int first_step;
    double limit[KZ_DIRECTIONS]; /* metres to the farthest inside cell */
    kz_compass compass;
    double *reach; /* by step and direction: metres to the farthest arrival */
};

/* Sums for the least-squares slope of distances at consecutive steps. */
typedef struct {
    double count, sum, moment;
} line_fit;

static void fit_add(line_fit *fit, double distance) {
    fit->moment += fit->count++ * distance;
    fit->sum += distance;
}

static kz_spread fit_spread(line_fit fit, int first_step) {
    double n = fit.count;
    double slope = n < 2 ? NAN : (fit.moment - fit.sum * (n - 1) / 2) * 12 / (n * (n * n - 1));
    /* Rounding must not give a stationary front a speed. */
    if (fabs(slope) * n < 1e-12 * fit.sum)
        slope = 0;
    return (kz_spread){slope, first_step, first_step + (int)fmax(n - 1, 0)};
}

kz_spread kz_radial_spread(const kz_grid *grid, const double *occupied, int steps, double inside) {
    double cell_area = kz_grid_cell_width(grid) * kz_grid_cell_height(grid);
    int first = 0;
    while (first < steps && occupied[first] == 0)
        first++;
    line_fit fit = {0};
    for (int step = first; step <= steps && !isnan(occupied[step]); step++) {
        fit_add(&fit, sqrt(occupied[step] * cell_area / M_PI));
        if (occupied[step] >= full_map * inside)
            break;
    }
    return fit_spread(fit, first);
}

kz_fronts *kz_fronts_create(const kz_grid *grid, double origin_x, double origin_y, int steps,
                            kz_error *error) {
    kz_fronts *fronts = kz_allocate(1, sizeof *fronts, error);
    if (!fronts)
        return NULL;
    *fronts = (kz_fronts){
        grid, origin_x, origin_y, steps, .first_step = steps, .compass = kz_grid_compass(grid)};
    fronts->reach = kz_allocate((size_t)steps + 1, KZ_DIRECTIONS * sizeof(double), error);
    if (fronts->reach)
        return fronts;
    kz_fronts_free(fronts);
    return NULL;
}

void kz_fronts_free(kz_fronts *fronts) {
    if (fronts)
        free(fronts->reach);
    free(fronts);
}

/* Of an offset right and up on the grid. */
static int direction_of(const kz_compass *compass, double east, double north) {
    kz_offset_by_compass(compass, &east, &north);
    const double tan_half_sector = M_SQRT2 - 1;
    if (fabs(east) <= tan_half_sector * fabs(north))
        return north > 0 ? 0 : 4;
    if (fabs(north) <= tan_half_sector * fabs(east))
        return east > 0 ? 2 : 6;
    if (east > 0)
        return north > 0 ? 1 : 3;
    return north > 0 ? 7 : 5;
}

static void raise_to(double *value, double least) {
    *value = *value < least ? least : *value;
}

void kz_fronts_add_row(kz_fronts *fronts, int row, const double *arrival) {
    const kz_grid *grid = fronts->grid;
    double north = kz_grid_y(grid, row) - fronts->origin_y;
    double west = kz_grid_x(grid, 0) - fronts->origin_x;
    for (int col = 0; col < grid->cols; col++) {
        if (isnan(arrival[col]))
            continue;
        double east = west + col * grid->cell_width;
        double metres = sqrt(east * east + north * north) * grid->metres_per_unit;
        int direction = direction_of(&fronts->compass, east, north);
        raise_to(&fronts->limit[direction], metres);
        if (arrival[col] < 0 || arrival[col] > fronts->steps)
            continue;
        int step = (int)arrival[col];
        raise_to(&fronts->reach[(size_t)step * KZ_DIRECTIONS + (size_t)direction], metres);
        fronts->first_step = step < fronts->first_step ? step : fronts->first_step;
    }
}

kz_spread kz_front_spread(const kz_fronts *fronts, int direction) {
    line_fit fit = {0};
    double front = 0;
    for (int step = fronts->first_step; step <= fronts->steps; step++) {
        raise_to(&front, fronts->reach[(size_t)step * KZ_DIRECTIONS + (size_t)direction]);
        fit_add(&fit, front);
        if (front >= full_sector * fronts->limit[direction])
            break;
    }
    return fit_spread(fit, fronts->first_step);
}

static double front_at(const kz_fronts *fronts, int direction, int step) {
    double front = 0;
    for (int earlier = fronts->first_step; earlier <= step; earlier++)
        raise_to(&front, fronts->reach[(size_t)earlier * KZ_DIRECTIONS + (size_t)direction]);
    return front;
}

/* A paired t test of the ground gained in each part of the period, so that one long jump is no
 * evidence. The lead must also pass two cells and a tenth of the distance covered. */
static bool is_faster(const kz_fronts *fronts, int fast, int slow, int last_step) {
    enum { PARTS = 8 };
    int first = fronts->first_step;
    while (last_step > first &&
           fronts->reach[(size_t)last_step * KZ_DIRECTIONS + (size_t)fast] == 0)
        last_step--;
    int parts = (int)fmin(PARTS, last_step - first);
    double gains[PARTS] = {0};
    for (int part = 0; part < parts; part++) {
        int from = first + (last_step - first) * part / parts;
        int to = first + (last_step - first) * (part + 1) / parts;
        gains[part] = (front_at(fronts, fast, to) - front_at(fronts, fast, from) -
                       (front_at(fronts, slow, to) - front_at(fronts, slow, from))) /
                      (to - from);
    }
    kz_estimate gain = kz_estimate_mean(gains, (size_t)parts);
    double cell = fmax(kz_grid_cell_width(fronts->grid), kz_grid_cell_height(fronts->grid));
    double distance = front_at(fronts, fast, last_step) - front_at(fronts, fast, first);
    return gain.mean > gain.margin &&
           gain.mean * (last_step - first) > fmax(2 * cell, distance / 10);
}

/* How many directions in a row are marked, if they take in `member` and no other is; or else 0. */
static int single_arc(const bool marked[KZ_DIRECTIONS], int member, int *first) {
    int count = 0;
    int starts = 0;
    for (int i = 0; i < KZ_DIRECTIONS; i++) {
        count += marked[i];
        if (marked[i] && !marked[(i + KZ_DIRECTIONS - 1) % KZ_DIRECTIONS]) {
            starts++;
            *first = i;
        }
    }
    return marked[member] && starts == 1 ? count : 0;
}

int kz_fastest_fronts(const kz_fronts *fronts, int directions[KZ_MOST_FASTEST]) {
    kz_spread fits[KZ_DIRECTIONS];
    int best = 0;
    for (int i = 0; i < KZ_DIRECTIONS; i++) {
        fits[i] = kz_front_spread(fronts, i);
        best = fits[i].speed > fmax(fits[best].speed, 0) ? i : best;
    }
    /* A direction in which the map ends early can count as slower, but never as tied. */
    double distance = front_at(fronts, best, fits[best].last_step);
    bool tied[KZ_DIRECTIONS];
    bool leaders[KZ_DIRECTIONS];
    int slower_count = 0;
    for (int i = 0; i < KZ_DIRECTIONS; i++) {
        bool slower =
            is_faster(fronts, best, i, (int)fmin(fits[best].last_step, fits[i].last_step));
        slower_count += slower;
        tied[i] = !slower && fronts->limit[i] >= distance / 2;
        leaders[i] = tied[i] && fits[i].speed >= 0.9 * fits[best].speed;
    }
    int first = 0;
    int tied_count = single_arc(tied, best, &first);
    int count = single_arc(leaders, best, &first);
    if (!tied_count || slower_count < fmin(tied_count, 3) || count > KZ_MOST_FASTEST)
        return 0;
    for (int i = 0; i < count; i++)
        directions[i] = (first + i) % KZ_DIRECTIONS;
    return count;
}
