/* The share of each cell that a treatment would cover, and the weight by which that is charged. */
#pragma once

#include "kernels/model/management/intervention.h"
#include "kernels/model/population/introduce.h"

enum { KZ_PATH_SLOTS = 64 };

typedef struct {
    kz_field where;
    const float *costs; /* optional: a cell then costs its share times this times `cost_scale` */
    double cost_scale;
    float cell_width, cell_height;
    /* Optional: only the cells near a line, in metres east and south of the first cell's centre. */
    int point_count;
    float east[KZ_PATH_SLOTS], south[KZ_PATH_SLOTS];
    float radius_squared;
    int first_row, last_row; /* beyond which no cell is that near */
} kz_cover;

KZ_RULE void kz_keep_near_path(const kz_cover *cover, int row, int col,
                               uint32_t covered[KZ_LANES]) {
    uint32_t near[KZ_LANES] = {0};
    bool within_rows = row >= cover->first_row && row <= cover->last_row;
    for (int to = 0; within_rows && to < cover->point_count; to++) {
        int from = to > 0 ? to - 1 : 0;
        float along_x = cover->east[to] - cover->east[from];
        float along_y = cover->south[to] - cover->south[from];
        float length_squared = along_x * along_x + along_y * along_y;
        float inverse = length_squared > 0.0F ? 1.0F / length_squared : 0.0F;
        float y = (float)row * cover->cell_height - cover->south[from];
        KZ_EACH_LANE (lane) {
            float x = (float)(col + lane) * cover->cell_width - cover->east[from];
            float fraction = (x * along_x + y * along_y) * inverse;
            fraction = fraction < 0.0F ? 0.0F : fraction;
            fraction = fraction > 1.0F ? 1.0F : fraction;
            float off_x = x - fraction * along_x;
            float off_y = y - fraction * along_y;
            near[lane] |= off_x * off_x + off_y * off_y <= cover->radius_squared;
        }
    }
    KZ_EACH_LANE (lane)
        covered[lane] = near[lane] ? covered[lane] : 0;
}

KZ_RULE void kz_load_cover_weights(const kz_cover *cover, size_t cell, uint32_t weights[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        weights[lane] = 1;
    if (!cover->where.map)
        return;
    float shares[KZ_LANES];
    kz_load_field(cover->where, cell, shares);
    KZ_EACH_LANE (lane) {
        float scaled = shares[lane] * KZ_WHOLE_CELL;
        int32_t nearest = (int32_t)(scaled < 0x1p23F ? scaled + 0.5F : scaled);
        weights[lane] = nearest > 0 ? (uint32_t)nearest : shares[lane] > 0.0F;
    }
}

/* In whole units, so that their order in a sum changes nothing. Only what is free gets 0. */
KZ_RULE void kz_load_cell_costs(const kz_cover *cover, size_t cell, uint64_t costs[KZ_LANES]) {
    float shares[KZ_LANES];
    float values[KZ_LANES];
    kz_load_field(cover->where.map ? cover->where : kz_field_of(1.0, NULL), cell, shares);
    kz_load_floats(cover->costs, cell, values);
    KZ_EACH_LANE (lane) {
        double cost = (double)shares[lane] * values[lane] * cover->cost_scale;
        costs[lane] = cost >= 1.0 ? (uint64_t)(cost + 0.5) : cost > 0.0;
    }
}

/* The weights, which are 0 outside and wherever nothing is covered. */
KZ_RULE void kz_load_cover(const kz_population_state *population, const kz_cover *cover, int row,
                           int col, uint32_t weights[KZ_LANES]) {
    size_t cell = kz_cell(&population->shape, row, col);
    uint32_t outside[KZ_LANES];
    kz_load_living(population->stages[0].counts, cell, weights, outside);
    kz_load_cover_weights(cover, cell, weights);
    KZ_EACH_LANE (lane)
        weights[lane] &= ~outside[lane];
    if (cover->point_count > 0)
        kz_keep_near_path(cover, row, col, weights);
}
