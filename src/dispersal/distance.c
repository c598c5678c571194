#include "dispersal/distance.h"

#include "dispersal/knots.h"

#include <float.h>
#include <math.h>

/* Distances are sought between exp(-LOG_RANGE) and exp(LOG_RANGE) metres. */
enum { LOG_RANGE = 690 };

/* A table begins at no distance with no chance, unless it says otherwise. */
static double table_beyond(const kz_kernel *kernel, double metres) {
    const double *distances = kernel->distances.values;
    const double *within = kernel->probabilities.values;
    size_t next = kz_count_up_to(kernel->distances, metres);
    if (next == kernel->distances.count)
        return 0;
    double all = within[kernel->distances.count - 1];
    double width = distances[next] - (next ? distances[next - 1] : 0);
    double rise = within[next] - (next ? within[next - 1] : 0);
    return (all - within[next] + rise * ((distances[next] - metres) / width)) / all;
}

/* The chance of going beyond x times the scale, before any `max_distance`. */
static double whole_beyond(const kz_kernel *kernel, double x) {
    double shape = kernel->shape;
    switch (kernel->kind) {
    case KZ_KERNEL_EXPONENTIAL:
        return exp(-x);
    case KZ_KERNEL_WEIBULL:
        return exp(-pow(x, shape));
    case KZ_KERNEL_GAUSSIAN:
        return exp(-x * x / 2);
    case KZ_KERNEL_CAUCHY:
        return atan2(1, x) / M_PI_2;
    case KZ_KERNEL_LOGNORMAL:
        return erfc(log(x) / shape * M_SQRT1_2) / 2;
    case KZ_KERNEL_POWER_LAW:
        return exp(-shape * log1p(x));
    case KZ_KERNEL_2DT:
        return exp(-shape * (x < 1e100 ? log1p(x * x) : 2 * log(x)));
    case KZ_KERNEL_EXPONENTIAL_POWER: {
        /* With a large shape the power underflows well inside the disc that the kernel covers. */
        double power = pow(x, shape);
        return power < 1e-100 && shape > 1 ? 1 - x * x / tgamma(1 + 2 / shape)
                                           : kz_gamma_tail(2 / shape, power);
    }
    case KZ_KERNEL_GAMMA:
        return kz_gamma_tail(shape, x);
    case KZ_KERNEL_HALF_NORMAL:
        return erfc(x * M_SQRT1_2);
    case KZ_KERNEL_LOGISTIC:
        return 2 / (1 + exp(x));
    case KZ_KERNEL_HYPERBOLIC_SECANT:
        return atan(exp(-M_PI_2 * x)) / M_PI_4;
    case KZ_KERNEL_TABLE:
        return table_beyond(kernel, x);
    default:
        return 0;
    }
}

bool kz_is_radial(const kz_kernel *kernel) {
    return kernel->kind <= KZ_KERNEL_TABLE;
}

double kz_distance_beyond(const kz_distance *distance, double metres) {
    if (metres >= distance->end)
        return 0;
    double left = whole_beyond(distance->kernel, metres / distance->scale) - distance->cut;
    return left > 0 ? left / (1 - distance->cut) : 0;
}

typedef struct {
    const kz_distance *distance;
    double chance;
} sought;

static double excess(const void *context, double log_metres) {
    const sought *goal = context;
    return kz_distance_beyond(goal->distance, exp(log_metres)) - goal->chance;
}

double kz_distance_exceeded(const kz_distance *distance, double chance) {
    if (kz_distance_beyond(distance, 0) <= chance)
        return 0;
    sought goal = {distance, chance};
    return exp(kz_bisect((kz_function){excess, &goal}, -LOG_RANGE, LOG_RANGE));
}

kz_numbers kz_distance_corners(const kz_distance *distance) {
    const kz_kernel *kernel = distance->kernel;
    return kernel->kind == KZ_KERNEL_TABLE ? kernel->distances : (kz_numbers){0};
}

static double table_end(const kz_kernel *kernel) {
    const double *within = kernel->probabilities.values;
    size_t last = kernel->distances.count - 1;
    while (last > 0 && within[last - 1] == within[last])
        last--;
    return kernel->distances.values[last];
}

bool kz_distance_of(kz_distance *distance, const kz_kernel *kernel, kz_error *error) {
    *distance = (kz_distance){.kernel = kernel, .scale = 1, .end = INFINITY};
    if (kernel->kind == KZ_KERNEL_TABLE) {
        distance->end = table_end(kernel);
    } else if (kernel->scale > 0) {
        distance->scale = kernel->scale;
    } else {
        distance->scale = kernel->median / kz_distance_exceeded(distance, 0.5);
        if (!(fabs(kz_distance_beyond(distance, kernel->median) - 0.5) < 1e-6))
            return kz_refuse(error,
                             "%s: no scale gives a median of %g m with a shape of %g; "
                             "use a shape nearer to 1",
                             kernel->source, kernel->median, kernel->shape);
    }
    if (kernel->max_distance >= distance->end)
        return true;
    double cut = kz_distance_beyond(distance, kernel->max_distance);
    if (!(1 - cut >= 1e-9))
        return kz_refuse(error,
                         "%s: less than a billionth of the kernel lies within its max_distance "
                         "of %g m; raise max_distance or shorten the kernel",
                         kernel->source, kernel->max_distance);
    distance->end = kernel->max_distance;
    distance->cut = cut;
    distance->noise = 16 * DBL_EPSILON * cut / (1 - cut);
    return true;
}
