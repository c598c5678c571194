#include "engine/ecology/random_maps.h"

#include "engine/shared_maps.h"
#include "kernels/model/cell_pass.h"
#include "scenario/schema/document.h"
#include "world/layers/aggregate.h"

#include <float.h>
#include <stdlib.h>

enum { QUANTILES = KZ_QUANTILE_STEPS + 2 };

/* An innovation with less weight than this has under a millionth of a draw's variance. */
static const double LEAST_WEIGHT = 1e-3;

struct kz_layer_memory {
    kz_lattice lattice;
    uint64_t smoothed; /* the version of the draw in it */
    float *quantiles;
    float mean, sd; /* of those */
};

size_t kz_random_maps_bytes(const kz_scenario *scenario, const kz_shape *shape) {
    kz_shape finest =
        kz_shape_of(shape->rows + KZ_SPLINE_POINTS, shape->pitch + KZ_SPLINE_POINTS, false);
    size_t bytes = 0;
    for (int i = 0; i < scenario->random_layer_count; i++) {
        double patch = scenario->random_layers[i].patch;
        bytes += sizeof(float) *
                 (QUANTILES + (patch > 0 && isfinite(patch) ? 2 * kz_padded_cells(&finest) : 0));
    }
    return bytes;
}

bool kz_random_maps_open(kz_random_maps *maps, const kz_scenario *scenario, const kz_grid *grid,
                         kz_backend *backend, kz_error *error) {
    *maps = (kz_random_maps){{backend, NULL},
                             kz_shape_of(grid->rows, grid->cols, scenario->grid.wrap),
                             scenario,
                             .grid = grid};
    maps->layers = kz_allocate((size_t)scenario->random_layer_count, sizeof *maps->layers, error);
    return maps->layers;
}

void kz_random_maps_close(kz_random_maps *maps) {
    kz_arena_release(&maps->memory);
    free(maps->layers);
    maps->layers = NULL;
}

void kz_random_maps_seek(kz_random_maps *maps, int replicate, int step) {
    maps->replicate = replicate;
    maps->step = step > 0 ? step : 1;
}

static uint32_t draw_of(const kz_random_maps *maps, const kz_random_layer *layer) {
    const kz_calendar *calendar = &maps->scenario->calendar;
    if (layer->each == KZ_EACH_YEAR)
        return (uint32_t)(kz_civil_of(kz_first_day(calendar, maps->step)).year -
                          kz_civil_of(calendar->start).year);
    return layer->each == KZ_EACH_STEP ? (uint32_t)maps->step - 1 : 0;
}

static uint64_t key_of(const kz_random_maps *maps, const kz_random_layer *layer) {
    return maps->scenario->seed + kz_shared_key(layer->keys->name);
}

uint64_t kz_draw_version(const kz_random_maps *maps, const kz_random_layer *layer) {
    return kz_hash_number(kz_hash_number(key_of(maps, layer), maps->replicate),
                          draw_of(maps, layer));
}

/* The series is autoregressive of order 1, and is made by bisection: the draw halfway between two
 * others is their weighted sum plus an innovation of its own. So any draw is a sum of a few
 * innovations, and needs none of the draws before it. */
static kz_deviates deviates_of(const kz_random_maps *maps, const kz_random_layer *layer) {
    uint32_t draw = draw_of(maps, layer);
    uint32_t innovations[KZ_MOST_INNOVATIONS] = {0, 1U << KZ_STEP_BITS};
    double link = pow(layer->autocorrelation, innovations[1]);
    double ends[2][KZ_MOST_INNOVATIONS] = {{1}, {link, sqrt(1 - link * link)}};
    int count = 2;
    for (uint32_t low = 0, half = innovations[1] / 2; low != draw; half /= 2, count++) {
        link = pow(layer->autocorrelation, half);
        innovations[count] = low + half;
        double *replaced = ends[draw < low + half];
        for (int i = 0; i < count; i++)
            replaced[i] = (ends[0][i] + ends[1][i]) * link / (1 + link * link);
        replaced[count] = sqrt((1 - link * link) / (1 + link * link));
        low += draw < low + half ? 0 : half;
    }
    kz_deviates deviates = {.key = key_of(maps, layer), .replicate = (uint32_t)maps->replicate};
    for (int i = 0; i < count; i++)
        if (fabs(ends[0][i]) >= LEAST_WEIGHT) {
            deviates.innovations[deviates.count] = innovations[i];
            deviates.weights[deviates.count++] = (float)ends[0][i];
        }
    return deviates;
}

static kz_random_layer_pass pass_of(const kz_random_maps *maps, kz_random_factor factor) {
    static const kz_distribution distributions[] = {[KZ_LOGNORMAL_DRAWS] = KZ_AS_LOGNORMAL,
                                                    [KZ_BETA_DRAWS] = KZ_AS_BETA,
                                                    [KZ_NORMAL_DRAWS] = KZ_AS_NORMAL};
    const kz_random_layer *layer = factor.modifier->random;
    kz_random_layer_pass pass = {.deviates = deviates_of(maps, layer),
                                 .distribution = distributions[layer->distribution],
                                 .mean = factor.mean,
                                 .sd = factor.sd,
                                 .per = kz_period_rule_of(factor.modifier)};
    if (isinf(layer->patch)) {
        float z[KZ_LANES];
        kz_load_cell_deviates(&pass, &maps->shape, 0, 0, z);
        pass.deviate = z[0];
        pass.deviates.count = 0;
    }
    return pass;
}

double kz_draw_number(const kz_random_maps *maps, kz_random_factor factor) {
    kz_random_layer_pass pass = pass_of(maps, factor);
    float values[KZ_LANES] = {pass.deviate};
    float flat[QUANTILES];
    if (pass.distribution == KZ_AS_BETA) {
        float value = kz_beta_quantile(factor.mean.number, factor.sd.number, pass.deviate);
        for (int i = 0; i < QUANTILES; i++)
            flat[i] = value;
        pass.quantiles = flat;
    }
    kz_factors_of_deviates(&pass, false, 0, values);
    return values[0];
}

static bool send_quantiles(kz_random_maps *maps, struct kz_layer_memory *own,
                           kz_random_factor factor, kz_error *error) {
    float table[QUANTILES];
    if (own->quantiles && own->mean == factor.mean.number && own->sd == factor.sd.number)
        return true;
    if (!own->quantiles &&
        !(own->quantiles = kz_arena_allocate(&maps->memory, sizeof table, error)))
        return false;
    own->mean = factor.mean.number;
    own->sd = factor.sd.number;
    for (int i = 0; i < QUANTILES; i++)
        table[i] = kz_beta_quantile(own->mean, own->sd,
                                    KZ_MOST_DEVIATE * fmin(2.0 * i / KZ_QUANTILE_STEPS - 1, 1));
    kz_backend *backend = maps->memory.backend;
    backend->upload(backend, own->quantiles, sizeof table, table, sizeof table, sizeof table, 1);
    return true;
}

static void run_pass(const kz_random_maps *maps, kz_pass_kind kind, kz_shape extent,
                     const kz_random_layer_pass *layer) {
    kz_backend *backend = maps->memory.backend;
    backend->each_cell(backend, &(kz_cell_pass){kind, extent, .with.random_layer = *layer});
}

/* Cells two lattice points apart have a correlation of 0.05, so a patch is two points wide. */
static bool smooth(kz_random_maps *maps, const kz_random_layer *layer, struct kz_layer_memory *own,
                   kz_random_layer_pass *pass, kz_error *error) {
    kz_lattice *lattice = &own->lattice;
    lattice->per_row = (float)fmin(2 * kz_grid_cell_height(maps->grid) / layer->patch, 1);
    lattice->per_col = (float)fmin(2 * kz_grid_cell_width(maps->grid) / layer->patch, 1);
    kz_shape points =
        kz_shape_of((int)((float)maps->shape.rows * lattice->per_row) + KZ_SPLINE_POINTS,
                    (int)((float)maps->shape.pitch * lattice->per_col) + KZ_SPLINE_POINTS, false);
    kz_shape rows = kz_shape_of(points.rows, maps->shape.cols, false);
    lattice->pitch = points.pitch;
    if (!lattice->rows &&
        !((lattice->points =
               kz_arena_allocate(&maps->memory, kz_padded_cells(&points) * sizeof(float), error)) &&
          (lattice->rows =
               kz_arena_allocate(&maps->memory, kz_padded_cells(&rows) * sizeof(float), error))))
        return false;
    pass->lattice = *lattice;
    uint64_t version = kz_draw_version(maps, layer) | 1;
    if (own->smoothed != version) {
        run_pass(maps, KZ_PASS_FILL_LATTICE, points, pass);
        run_pass(maps, KZ_PASS_SMOOTH_LATTICE, rows, pass);
    }
    own->smoothed = version;
    return true;
}

bool kz_draw_map(kz_random_maps *maps, kz_random_factor factor, kz_rate_maps rate, double most,
                 kz_error *error) {
    const kz_random_layer *layer = factor.modifier->random;
    struct kz_layer_memory *own = &maps->layers[layer - maps->scenario->random_layers];
    kz_random_layer_pass pass = pass_of(maps, factor);
    pass.rate = rate;
    pass.most = (float)fmin(most, FLT_MAX);
    double side = fmax(kz_grid_cell_width(maps->grid), kz_grid_cell_height(maps->grid));
    if (isfinite(layer->patch) && layer->patch >= 1.5 * side &&
        !smooth(maps, layer, own, &pass, error))
        return false;
    bool is_beta = pass.distribution == KZ_AS_BETA;
    bool has_table = is_beta && !factor.mean.map && !factor.sd.map;
    if (has_table && !send_quantiles(maps, own, factor, error))
        return false;
    pass.quantiles = own->quantiles;
    run_pass(maps, is_beta && !has_table ? KZ_PASS_SOLVE_BETA_LAYER : KZ_PASS_DRAW_LAYER,
             maps->shape, &pass);
    return true;
}
