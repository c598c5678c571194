#include "dispersal/radial.h"

#include "dispersal/knots.h"
#include "dispersal/tables.h"

#include <stdlib.h>

enum { DEVIATION_KNOTS = 33, SHARE_STEP = 4, CELL_STEP = 8, MOST_CELL_BITS = 64 };

/* Subjects in the memo. */
static const char DISTANCES, DEVIATIONS;

static double deviation_density(const void *context, double deviation) {
    const kz_radial *radial = context;
    double sine = sin(deviation / 2);
    return radial->peak * exp(-2 * radial->concentration * sine * sine);
}

bool kz_radial_of(kz_radial *radial, const kz_kernel *kernel, const kz_world *world,
                  kz_error *error) {
    /* Beyond this concentration the spread of directions is lost in rounding. */
    double concentration = fmin(kernel->concentration, 1e12);
    double toward =
        kernel->by_compass ? kz_bearing_on_grid(&world->compass, kernel->toward) : kernel->toward;
    *radial = (kz_radial){
        .width = kz_grid_cell_width(&world->grid),
        .height = kz_grid_cell_height(&world->grid),
        .start_anywhere = kernel->start_anywhere,
        .toward = remainder(toward, 360) * (M_PI / 180),
        .concentration = concentration,
        .widest_deviation = concentration > 25 ? 2 * asin(sqrt(25 / concentration)) : M_PI,
        .peak = 1,
        .memo = world->memo,
    };
    kz_function density = {deviation_density, radial};
    radial->peak =
        0.5 / (concentration > 0 ? kz_integrate(density, 0, radial->widest_deviation, 0) : M_PI);
    return kz_distance_of(&radial->distance, kernel, error);
}

double kz_radial_radius(const kz_radial *radial, int reach, double side) {
    return (reach + (radial->start_anywhere ? 0 : 0.5)) * side;
}

typedef struct {
    const kz_distance *distance;
    double further, share;
} band;

static double band_beyond(const void *context, double metres) {
    const band *part = context;
    return fmax(kz_distance_beyond(part->distance, metres) - part->further, 0) / part->share;
}

static kz_tail tail_of(const band *part, double from, double to, double unit) {
    return (kz_tail){
        .beyond = {band_beyond, part},
        .from = from,
        .to = to,
        .unit = unit,
        .noise = (part->distance->noise + 4e-15 * part->further) / part->share,
        .corners = kz_distance_corners(part->distance),
    };
}

bool kz_radial_distances(const kz_radial *radial, double from, double to, kz_lookup *table,
                         kz_inverse *inverse, kz_error *error) {
    const kz_distance *distance = &radial->distance;
    band part = {distance, kz_distance_beyond(distance, to), 0};
    part.share = (from < 0 ? 1 : kz_distance_beyond(distance, from)) - part.further;
    double side = fmin(radial->width, radial->height);
    kz_tail tail =
        tail_of(&part, fmax(from, 0), fmin(fmin(to, distance->end), KZ_FARTHEST * side), side);
    return kz_table_invert(table, &tail, inverse, error);
}

/* The tail of a kernel with a scale of 1, beyond a share of 2^-halvings, for cells of 2^cell_bits
 * or up to CELL_STEP bits more. */
static kz_shared_inverse *invert_standard_tail(const kz_kernel *kernel, int halvings, int cell_bits,
                                               kz_error *error) {
    kz_distance standard = {kernel, .scale = 1, .end = INFINITY};
    double from = halvings ? kz_distance_exceeded(&standard, ldexp(1, -halvings)) : 0;
    band part = {&standard, 0, kz_distance_beyond(&standard, from)};
    kz_tail tail =
        tail_of(&part, from, ldexp(KZ_FARTHEST, cell_bits + CELL_STEP), ldexp(1, cell_bits));
    tail.spare_bits = SHARE_STEP;
    return kz_shared_inverse_of(&tail, part.share, error);
}

/* The distances beyond `from`. Without an end, those of all scales are parts of a few tables. */
static bool add_far_distances(const kz_radial *radial, double from, kz_jump_kernel *jump,
                              kz_error *error) {
    const kz_distance *distance = &radial->distance;
    const kz_kernel *kernel = distance->kernel;
    kz_lookup *table = &jump->lookups[KZ_KERNEL_LOOKUP];
    double side = fmin(radial->width, radial->height);
    double share = kz_distance_beyond(distance, fmax(from, 0));
    double cell_bits = CELL_STEP * floor(log2(side / distance->scale) / CELL_STEP);
    if (isfinite(distance->end) || !(fabs(cell_bits) < MOST_CELL_BITS && share > 0))
        return kz_radial_distances(radial, from, INFINITY, table, &jump->distance, error);
    /* The margin keeps the table's start before `from`, whatever the rounding. */
    int halvings = SHARE_STEP * (int)(-log2(1.001 * share) / SHARE_STEP);
    kz_memo_key key = {&DISTANCES, kernel->kind, {kernel->shape, halvings, cell_bits}};
    const kz_shared_inverse *known = kz_memo_find(radial->memo, key);
    kz_shared_inverse *made =
        known ? NULL : invert_standard_tail(kernel, halvings, (int)cell_bits, error);
    if (made)
        kz_memo_keep(radial->memo, key, made, kz_shared_inverse_bytes(made));
    bool ok =
        (known || made) && kz_table_take_tail(table, known ? known : made, share, distance->scale,
                                              KZ_FARTHEST * side, &jump->distance, error);
    free(made);
    return ok;
}

static double deviation_beyond(const void *context, double turns) {
    const kz_tail_integral *integral = context;
    return kz_tail_integral_from(integral, 2 * M_PI * turns) / kz_tail_integral_from(integral, 0);
}

static kz_shared_inverse *invert_deviations(const kz_radial *radial, kz_error *error) {
    double knots[DEVIATION_KNOTS];
    double terms[KZ_TAIL_INTEGRAL_TERMS * DEVIATION_KNOTS];
    for (int i = 0; i < DEVIATION_KNOTS; i++)
        knots[i] = radial->widest_deviation * i / (DEVIATION_KNOTS - 1);
    kz_tail_integral integral = {{deviation_density, radial}, {knots, DEVIATION_KNOTS}, terms};
    kz_tail_integral_fill(&integral);
    double widest = radial->widest_deviation / (2 * M_PI);
    kz_tail tail = {.beyond = {deviation_beyond, &integral}, .to = widest, .unit = widest / 8};
    return kz_shared_inverse_of(&tail, 1, error);
}

static bool add_deviations(const kz_radial *radial, kz_jump_kernel *jump, kz_error *error) {
    kz_memo_key key = {&DEVIATIONS, .numbers = {radial->concentration}};
    const kz_shared_inverse *known = kz_memo_find(radial->memo, key);
    kz_shared_inverse *made = known ? NULL : invert_deviations(radial, error);
    if (made)
        kz_memo_keep(radial->memo, key, made, kz_shared_inverse_bytes(made));
    bool ok = (known || made) &&
              kz_table_take_tail(&jump->lookups[KZ_KERNEL_LOOKUP], known ? known : made, 1, 1,
                                 INFINITY, &jump->deviation, error);
    free(made);
    return ok;
}

bool kz_radial_jump(const kz_radial *radial, double from, kz_jump_kernel *jump, kz_error *error) {
    jump->kind = KZ_JUMP_RADIAL;
    jump->toward = radial->toward / (2 * M_PI);
    jump->rows_per_metre = 1 / radial->height;
    jump->cols_per_metre = 1 / radial->width;
    jump->start_anywhere = radial->start_anywhere;
    return add_far_distances(radial, from, jump, error) &&
           (radial->concentration == 0 || add_deviations(radial, jump, error));
}
