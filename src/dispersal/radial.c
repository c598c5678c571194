#include "dispersal/radial.h"

#include "dispersal/knots.h"
#include "dispersal/tables.h"

enum { DEVIATION_KNOTS = 33 };

static double deviation_density(const void *context, double deviation) {
    const kz_radial *radial = context;
    double sine = sin(deviation / 2);
    return radial->peak * exp(-2 * radial->concentration * sine * sine);
}

double kz_radial_direction_density(const kz_radial *radial, double bearing) {
    return radial->concentration > 0 ? deviation_density(radial, bearing - radial->toward)
                                     : radial->peak;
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
    };
    kz_function density = {deviation_density, radial};
    radial->peak = 0.5 / kz_integrate(density, 0, radial->widest_deviation, 0);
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

bool kz_radial_distances(const kz_radial *radial, double from, double to, kz_lookup *table,
                         kz_inverse *inverse, kz_error *error) {
    const kz_distance *distance = &radial->distance;
    band part = {distance, kz_distance_beyond(distance, to), 0};
    part.share = (from < 0 ? 1 : kz_distance_beyond(distance, from)) - part.further;
    double side = fmin(radial->width, radial->height);
    kz_tail tail = {
        .beyond = {band_beyond, &part},
        .from = fmax(from, 0),
        .to = fmin(fmin(to, distance->end), KZ_FARTHEST * side),
        .unit = side,
        .noise = (distance->noise + 4e-15 * part.further) / part.share,
        .corners = kz_distance_corners(distance),
    };
    return kz_table_invert(table, &tail, inverse, error);
}

static double deviation_beyond(const void *context, double turns) {
    const kz_tail_integral *integral = context;
    return kz_tail_integral_from(integral, 2 * M_PI * turns) / kz_tail_integral_from(integral, 0);
}

static bool add_deviations(const kz_radial *radial, kz_jump_kernel *jump, kz_error *error) {
    double knots[DEVIATION_KNOTS];
    double terms[KZ_TAIL_INTEGRAL_TERMS * DEVIATION_KNOTS];
    for (int i = 0; i < DEVIATION_KNOTS; i++)
        knots[i] = radial->widest_deviation * i / (DEVIATION_KNOTS - 1);
    kz_tail_integral integral = {{deviation_density, radial}, {knots, DEVIATION_KNOTS}, terms};
    kz_tail_integral_fill(&integral);
    double widest = radial->widest_deviation / (2 * M_PI);
    kz_tail tail = {.beyond = {deviation_beyond, &integral}, .to = widest, .unit = widest / 8};
    return kz_table_invert(&jump->lookups[KZ_KERNEL_LOOKUP], &tail, &jump->deviation, error);
}

bool kz_radial_jump(const kz_radial *radial, double from, kz_jump_kernel *jump, kz_error *error) {
    jump->kind = KZ_JUMP_RADIAL;
    jump->toward = radial->toward / (2 * M_PI);
    jump->rows_per_metre = 1 / radial->height;
    jump->cols_per_metre = 1 / radial->width;
    jump->start_anywhere = radial->start_anywhere;
    return kz_radial_distances(radial, from, INFINITY, &jump->lookups[KZ_KERNEL_LOOKUP],
                               &jump->distance, error) &&
           (radial->concentration == 0 || add_deviations(radial, jump, error));
}
