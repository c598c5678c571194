#include "stats/sensitivity.h"

#include "base/numerics.h"
#include "stats/generator.h"
#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RESAMPLES = 400, MOST_PARAMETERS = 64 };

bool kz_sobol_design(double *points, int samples, int parameters, uint64_t seed, kz_error *error) {
    size_t p = (size_t)parameters;
    uint32_t *bits = kz_allocate((size_t)samples * 2 * p, sizeof *bits, error);
    if (!bits ||
        !(kz_sobol_bits(bits, (size_t)samples, 2 * p) || kz_fail(error, "out of memory"))) {
        free(bits);
        return false;
    }
    kz_generator generator = {seed, KZ_STREAM_DESIGN, 0};
    uint32_t shifts[2 * MOST_PARAMETERS];
    for (size_t i = 0; i < 2 * p; i++)
        shifts[i] = (uint32_t)(kz_generator_uniform(&generator) * 0x1p32);
    for (size_t sample = 0; sample < (size_t)samples; sample++) {
        double *a = points + sample * (p + 2) * p;
        for (size_t i = 0; i < 2 * p; i++)
            a[i] = ((bits[sample * 2 * p + i] ^ shifts[i]) + 0.5) * 0x1p-32;
        for (size_t i = 0; i < p; i++) {
            double *mixed = memcpy(a + (2 + i) * p, a, p * sizeof *a);
            mixed[i] = a[p + i];
        }
    }
    free(bits);
    return true;
}

/* Gives a first-order and a total index for each parameter, from the units counted `times` each. */
typedef void estimator(const void *data, const int *times, double *estimates);

static kz_index index_of(double *estimates, bool resampled) {
    kz_summary spread = kz_summarise(estimates + 1, resampled ? RESAMPLES : 0);
    return (kz_index){estimates[0], spread.q05, spread.q95};
}

static bool bootstrap(estimator *estimate, const void *data, int units, int parameters,
                      uint64_t seed, kz_sensitivity *indices, kz_error *error) {
    int *times = kz_allocate((size_t)units, sizeof *times, error);
    double(*table)[RESAMPLES + 1] = kz_allocate(2 * (size_t)parameters, sizeof *table, error);
    bool ok = times && table;
    kz_generator generator = {seed, KZ_STREAM_BOOTSTRAP, 0};
    for (int round = 0; ok && round <= (units > 1 ? RESAMPLES : 0); round++) {
        memset(times, 0, (size_t)units * sizeof *times);
        for (int i = 0; i < units; i++)
            times[round ? (int)(kz_generator_uniform(&generator) * units) : i]++;
        double estimates[2 * MOST_PARAMETERS] = {0};
        estimate(data, times, estimates);
        for (int i = 0; i < 2 * parameters; i++)
            table[i][round] = estimates[i];
    }
    for (size_t i = 0; ok && i < (size_t)parameters; i++)
        indices[i] = (kz_sensitivity){index_of(table[2 * i], units > 1),
                                      index_of(table[2 * i + 1], units > 1)};
    free(times);
    free(table);
    return ok;
}

/* Rounding leaves a tiny variance in an output that never changes. */
static double share_of(double part, double variance, double mean) {
    return variance > 1e-24 * mean * mean ? part / variance : NAN;
}

typedef struct {
    const double *outputs;
    int samples, parameters;
} sobol_outputs;

static bool is_complete(const double *block, int length) {
    for (int i = 0; i < length; i++)
        if (isnan(block[i]))
            return false;
    return true;
}

/* Saltelli's estimator of 2010 for the first order, and Jansen's for the total. */
static void estimate_sobol(const void *data, const int *times, double *estimates) {
    const sobol_outputs *from = data;
    int length = from->parameters + 2;
    double count = 0;
    double sum = 0;
    for (int n = 0; n < from->samples; n++) {
        const double *block = from->outputs + (size_t)n * length;
        if (times[n] && is_complete(block, length)) {
            count += times[n];
            sum += times[n] * (block[0] + block[1]) / 2;
        }
    }
    double mean = sum / count;
    double squares = 0;
    for (int n = 0; n < from->samples; n++) {
        const double *block = from->outputs + (size_t)n * length;
        if (!times[n] || !is_complete(block, length))
            continue;
        double a = block[0] - mean;
        double b = block[1] - mean;
        squares += times[n] * (a * a + b * b) / 2;
        for (size_t i = 0; i < (size_t)from->parameters; i++) {
            double change = block[2 + i] - block[0];
            estimates[2 * i] += times[n] * b * change;
            estimates[2 * i + 1] += times[n] * change * change / 2;
        }
    }
    for (int i = 0; i < 2 * from->parameters; i++)
        estimates[i] = share_of(estimates[i] / count, squares / count, mean);
}

bool kz_sobol_indices(const double *outputs, int samples, int parameters, uint64_t seed,
                      kz_sensitivity *indices, kz_error *error) {
    return bootstrap(estimate_sobol, &(sobol_outputs){outputs, samples, parameters}, samples,
                     parameters, seed, indices, error);
}

typedef struct {
    const double *outputs;
    kz_factorial grid;
    size_t points;
    double *means, *sums; /* room for one of each point */
} grid_outputs;

/* The variance among the means of groups of points: those at one level of a parameter whose levels
 * are `stride` apart, or else those that differ in it alone. */
static double variance_among(const grid_outputs *from, size_t stride, size_t levels,
                             bool by_level) {
    size_t groups = by_level ? levels : from->points / levels;
    memset(from->sums, 0, groups * sizeof *from->sums);
    for (size_t point = 0; point < from->points; point++)
        from->sums[by_level ? point / stride % levels
                            : point / (stride * levels) * stride + point % stride] +=
            from->means[point] * (double)groups / (double)from->points;
    double variance = 0;
    for (size_t group = 0; group < groups; group++)
        variance += from->sums[group] * from->sums[group] / (double)groups;
    return variance;
}

static void estimate_factorial(const void *data, const int *times, double *estimates) {
    const grid_outputs *from = data;
    size_t replicates = (size_t)from->grid.replicates;
    double mean = 0;
    for (size_t point = 0; point < from->points; point++) {
        double sum = 0;
        for (size_t n = 0; n < replicates; n++)
            sum += times[n] * from->outputs[point * replicates + n];
        from->means[point] = sum / (double)replicates;
        mean += (from->means[point] - mean) / (double)(point + 1);
    }
    for (size_t point = 0; point < from->points; point++)
        from->means[point] -= mean;
    double variance = variance_among(from, 1, 1, false);
    size_t stride = from->points;
    for (size_t i = 0; i < (size_t)from->grid.parameters; i++) {
        size_t levels = (size_t)from->grid.levels[i];
        stride /= levels;
        estimates[2 * i] = share_of(variance_among(from, stride, levels, true), variance, mean);
        estimates[2 * i + 1] =
            share_of(variance - variance_among(from, stride, levels, false), variance, mean);
    }
}

bool kz_factorial_indices(const double *outputs, kz_factorial grid, uint64_t seed,
                          kz_sensitivity *indices, kz_error *error) {
    size_t points = 1;
    for (int i = 0; i < grid.parameters; i++)
        points *= (size_t)grid.levels[i];
    /* A sweep that was stopped has no indices, and resampling would take long to say so. */
    bool complete = true;
    for (size_t point = 0; complete && point < points; point++)
        complete = is_complete(outputs + point * (size_t)grid.replicates, grid.replicates);
    for (int i = 0; !complete && i < grid.parameters; i++)
        indices[i] = (kz_sensitivity){{NAN, NAN, NAN}, {NAN, NAN, NAN}};
    if (!complete)
        return true;
    double *scratch = kz_allocate(2 * points, sizeof *scratch, error);
    bool ok =
        scratch && bootstrap(estimate_factorial,
                             &(grid_outputs){outputs, grid, points, scratch, scratch + points},
                             grid.replicates, grid.parameters, seed, indices, error);
    free(scratch);
    return ok;
}
