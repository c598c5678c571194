/* Fills a map from tables that have a value for each coarse cell. */
#pragma once

#include "kernels/model/core/lanes.h"
#include "kernels/model/core/tiles.h"

enum { KZ_EXPANSION_TERMS = 8 };

/* One of these is given. */
typedef struct {
    const double *table;
    const float *map;
    const double *precise_map;
} kz_expansion_term;

/* All tiles, or those that either of `flagged` flags and those at or next to one that `near` does.
 * Any may be NULL. */
typedef struct {
    bool all;
    const uint8_t *flagged[2], *near;
} kz_wanted_tiles;

/* A cell gets the word of its coarse cell: the bits of a float, or a count. With terms it gets
 * their product instead, in the order and the precision of the host's: NaN is 0, and a count is
 * rounded. */
typedef struct kz_expansion {
    kz_shape shape;
    kz_plane to;
    kz_plane coarse; /* of each cell; without it, 0 on the grid and 1 in the padding */
    const uint32_t *words;
    double number;
    kz_expansion_term terms[KZ_EXPANSION_TERMS];
    int term_count;
    /* Unless `done` is NULL, it fills only the wanted tiles that this does not flag yet. */
    uint8_t *done;
    kz_wanted_tiles wanted;
} kz_expansion;

KZ_RULE bool kz_is_to_expand(const kz_expansion *pass, kz_tile tile) {
    if (!pass->done)
        return true;
    const kz_wanted_tiles *wanted = &pass->wanted;
    if (kz_flag_is_set(pass->done + tile.index))
        return false;
    bool any = wanted->all;
    for (int i = 0; i < 2; i++)
        any = any || (wanted->flagged[i] && kz_flag_is_set(wanted->flagged[i] + tile.index));
    for (int neighbour = 0; wanted->near && neighbour < 9; neighbour++)
        any = any || kz_neighbour_flagged(wanted->near, &pass->shape, tile, neighbour);
    return any;
}

KZ_SHARED uint32_t kz_round_capacity(double capacity) {
    capacity = capacity < UINT32_MAX ? capacity : UINT32_MAX;
    return (uint32_t)(capacity > 0 ? capacity + 0.5 : 0);
}

KZ_RULE void kz_multiply_terms(const kz_expansion *pass, size_t cell,
                               const uint32_t coarse[KZ_LANES], double values[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        values[lane] = pass->number;
    for (int i = 0; i < pass->term_count; i++) {
        kz_expansion_term term = pass->terms[i];
        float single[KZ_LANES];
        if (term.table) {
            KZ_EACH_LANE (lane)
                values[lane] *= term.table[coarse[lane]];
        } else if (term.map) {
            kz_load_floats(term.map, cell, single);
            KZ_EACH_LANE (lane)
                values[lane] *= single[lane];
        } else {
            KZ_EACH_LANE (lane)
                values[lane] *= term.precise_map[cell + lane];
        }
    }
    KZ_EACH_LANE (lane)
        values[lane] = values[lane] == values[lane] ? values[lane] : 0;
}

KZ_RULE void kz_expand(const kz_expansion *pass, int row, int col) {
    size_t cell = kz_cell(&pass->shape, row, col);
    const uint32_t none[KZ_LANES] = {0};
    uint32_t coarse[KZ_LANES];
    uint32_t words[KZ_LANES];
    if (pass->coarse.cells)
        kz_load_counts(pass->coarse, cell, coarse);
    else
        KZ_EACH_LANE (lane)
            coarse[lane] = col + lane >= pass->shape.cols;
    if (pass->term_count == 0) {
        KZ_EACH_LANE (lane)
            words[lane] = pass->words[coarse[lane]];
        kz_store_living(pass->to, cell, words, none);
        return;
    }
    double values[KZ_LANES];
    kz_multiply_terms(pass, cell, coarse, values);
    if (pass->to.type == KZ_FLOAT32) {
        KZ_WRITE_LANES(kz_float_lanes, (float *)pass->to.cells + cell, (float)values[lane]);
        return;
    }
    KZ_EACH_LANE (lane)
        words[lane] = kz_round_capacity(values[lane]);
    kz_store_living(pass->to, cell, words, none);
}
