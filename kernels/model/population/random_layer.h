/* A random layer's values: normal deviates, which may be smooth in space, become values of its
 * distribution, and multiply a quantity by their ratio to the mean. */
#pragma once

#include "kernels/model/population/responses.h"
#include "kernels/model/random/beta_quantile.h"

enum { KZ_MOST_INNOVATIONS = KZ_STEP_BITS + 2 };

/* One draw, as a weighted sum of independent normal numbers. Other draws share some of them. */
typedef struct {
    uint64_t key;
    uint32_t replicate;
    int count;
    uint32_t innovations[KZ_MOST_INNOVATIONS];
    float weights[KZ_MOST_INNOVATIONS];
} kz_deviates;

#define KZ_MOST_DEVIATE 6.0F

/* Each innovation is cut where kz_normal_quantile ends, at 4.17. */
KZ_LARGE_RULE void kz_load_deviates(const kz_deviates *deviates, size_t cell, float z[KZ_LANES]) {
    const float most = 1.0F - 0x1p-15F;
    kz_random random = {deviates->key, deviates->replicate, 0, NULL, 0, NULL};
    kz_block counter = kz_counter_of(&random, cell, 0);
    KZ_EACH_LANE (lane)
        z[lane] = 0.0F;
    for (int i = 0; i < deviates->count; i++) {
        uint32_t bits[KZ_LANES];
        counter.word[1] = deviates->innovations[i];
        kz_philox_lanes(counter, deviates->key, bits);
        KZ_EACH_LANE (lane) {
            float x = kz_centred_word(bits[lane]);
            x = x < -most ? -most : x > most ? most : x;
            z[lane] = fmaf(deviates->weights[i], kz_normal_quantile(x), z[lane]);
        }
    }
}

/* Patches are deviates on a lattice, smoothed by a cubic spline whose squared weights sum to 1, so
 * that each cell is normal too. */
enum { KZ_SPLINE_POINTS = 4 };

typedef struct {
    float *points;          /* the lattice */
    float *rows;            /* each of its rows, smoothed onto the grid's columns */
    int pitch;              /* of the lattice */
    float per_row, per_col; /* its points to a cell, at most 1 */
} kz_lattice;

/* Gives the first of the points that have the weights. */
KZ_RULE int kz_spline_weights(int cell, float per_cell, float weights[KZ_SPLINE_POINTS]) {
    float place = ((float)cell + 0.5F) * per_cell;
    float t = place - floorf(place);
    float s = 1.0F - t;
    weights[0] = s * s * s;
    weights[1] = 4.0F - 3.0F * t * t * (1.0F + s);
    weights[2] = 4.0F - 3.0F * s * s * (1.0F + t);
    weights[3] = t * t * t;
    float squares = 0.0F;
    for (int i = 0; i < KZ_SPLINE_POINTS; i++)
        squares = fmaf(weights[i], weights[i], squares);
    float scale = kz_rsqrt(squares);
    for (int i = 0; i < KZ_SPLINE_POINTS; i++)
        weights[i] *= scale;
    return (int)place;
}

typedef enum { KZ_AS_LOGNORMAL, KZ_AS_BETA, KZ_AS_NORMAL } kz_distribution;

/* A table of quantiles has this many steps from the lowest deviate to the highest. */
enum { KZ_QUANTILE_STEPS = 768 };

typedef struct {
    kz_deviates deviates; /* of each cell or lattice point; none if one serves the map */
    float deviate;        /* that one */
    kz_lattice lattice;   /* no points without patches */
    kz_distribution distribution;
    kz_field mean, sd;
    const float *quantiles; /* optional: those of a beta distribution that all cells have */
    kz_period_rule per;
    kz_rate_maps rate;
    float most; /* that the map may hold */
} kz_random_layer_pass;

KZ_RULE void kz_fill_lattice(const kz_random_layer_pass *layer, size_t point) {
    float z[KZ_LANES];
    kz_load_deviates(&layer->deviates, point, z);
    kz_store_floats(layer->lattice.points, point, z);
}

/* `row` is the lattice's, and `cell` lies in its smoothed rows. */
KZ_LARGE_RULE void kz_smooth_lattice_row(const kz_lattice *lattice, int row, int col, size_t cell) {
    const float *points = lattice->points + (size_t)row * (size_t)lattice->pitch;
    float z[KZ_LANES];
    KZ_EACH_LANE (lane) {
        float weights[KZ_SPLINE_POINTS];
        int first = kz_spline_weights(col + lane, lattice->per_col, weights);
        z[lane] = 0.0F;
        for (int i = 0; i < KZ_SPLINE_POINTS; i++)
            z[lane] = fmaf(weights[i], points[first + i], z[lane]);
    }
    kz_store_floats(lattice->rows, cell, z);
}

KZ_RULE void kz_load_cell_deviates(const kz_random_layer_pass *layer, const kz_shape *shape,
                                   int row, int col, float z[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        z[lane] = layer->deviate;
    if (layer->lattice.points) {
        float weights[KZ_SPLINE_POINTS];
        int first = kz_spline_weights(row, layer->lattice.per_row, weights);
        for (int i = 0; i < KZ_SPLINE_POINTS; i++) {
            float smoothed[KZ_LANES];
            kz_load_floats(layer->lattice.rows, kz_cell(shape, first + i, col), smoothed);
            KZ_EACH_LANE (lane)
                z[lane] = fmaf(weights[i], smoothed[lane], z[lane]);
        }
    } else if (layer->deviates.count > 0) {
        kz_load_deviates(&layer->deviates, kz_cell(shape, row, col), z);
    }
    KZ_EACH_LANE (lane)
        z[lane] = z[lane] < -KZ_MOST_DEVIATE  ? -KZ_MOST_DEVIATE
                  : z[lane] > KZ_MOST_DEVIATE ? KZ_MOST_DEVIATE
                                              : z[lane];
}

/* Turns deviates into the factors that multiply a quantity. `solves_beta` says that the
 * distribution is beta and has no table, so that a caller can make it a constant. */
KZ_LARGE_RULE void kz_factors_of_deviates(const kz_random_layer_pass *layer, bool solves_beta,
                                          size_t cell, float values[KZ_LANES]) {
    float means[KZ_LANES];
    float sds[KZ_LANES];
    kz_load_field(layer->mean, cell, means);
    kz_load_field(layer->sd, cell, sds);
    if (solves_beta) {
        KZ_EACH_LANE (lane)
            values[lane] = kz_beta_quantile(means[lane], sds[lane], values[lane]);
    } else if (layer->distribution == KZ_AS_BETA && layer->quantiles) {
        KZ_EACH_LANE (lane) {
            float place =
                (values[lane] + KZ_MOST_DEVIATE) * (KZ_QUANTILE_STEPS / 2.0F / KZ_MOST_DEVIATE);
            const float *near = layer->quantiles + (int)place;
            values[lane] = fmaf(near[1] - near[0], place - floorf(place), near[0]);
        }
    } else if (layer->distribution == KZ_AS_NORMAL) {
        KZ_EACH_LANE (lane) {
            float value = fmaf(sds[lane], values[lane], means[lane]);
            values[lane] = value > 0.0F ? value : 0.0F;
        }
    } else {
        KZ_EACH_LANE (lane) {
            float cv = sds[lane] < 0x1p60F * means[lane] ? sds[lane] / means[lane] : 0.0F;
            float variance = kz_log1pf(cv * cv) + 0x1p-100F;
            float sigma = variance * kz_rsqrt(variance);
            values[lane] = means[lane] * kz_expf(fmaf(sigma, values[lane], -0.5F * variance));
        }
    }
    kz_ratios_of(layer->per, means, values);
}

KZ_LARGE_RULE void kz_draw_layer(const kz_random_layer_pass *layer, bool solves_beta,
                                 const kz_shape *shape, int row, int col) {
    size_t cell = kz_cell(shape, row, col);
    float factors[KZ_LANES];
    float values[KZ_LANES];
    kz_load_cell_deviates(layer, shape, row, col, factors);
    kz_factors_of_deviates(layer, solves_beta, cell, factors);
    kz_load_rate(layer->rate, cell, values);
    KZ_EACH_LANE (lane) {
        float value = col + lane < shape->cols ? values[lane] * factors[lane] : 0.0F;
        values[lane] = value < layer->most ? value : layer->most;
    }
    kz_store_floats(layer->rate.to, cell, values);
}

/* A capacity that has been drawn, in whole individuals. */
typedef struct {
    kz_field from;
    uint32_t *to;
} kz_rounding;

KZ_RULE void kz_round_field(const kz_rounding *rounding, size_t cell) {
    float values[KZ_LANES];
    kz_load_field(rounding->from, cell, values);
    KZ_WRITE_LANES(kz_lanes32, rounding->to + cell,
                   values[lane] < 0x1p32F ? (uint32_t)floorf(values[lane] + 0.5F) : UINT32_MAX - 1);
}
