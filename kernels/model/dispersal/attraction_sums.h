/* The passes that follow a change of attraction: they sum its pyramid, weigh the fixed envelopes,
 * and find each source's normaliser. */
#pragma once

#include "kernels/model/core/atomics.h"
#include "kernels/model/core/lanes.h"
#include "kernels/model/dispersal/fixed_envelope.h"

/* The first two passes run over the squares of one level. */
typedef struct {
    kz_jump_kernel jump;
    int level;
    float *scales, *jumping;
} kz_attraction_sums;

/* From the level below. The first level finds the greatest attraction, and the last one stores it.
 */
KZ_RULE void kz_sum_squares(const kz_attraction_sums *pass, const kz_shape *shape, int row,
                            int col) {
    double *table = (double *)kz_places_table(&pass->jump);
    uint32_t *most_bits = (uint32_t *)(table + KZ_MOST_ATTRACTION_BITS);
    kz_pyramid_level finer = kz_level_of(&pass->jump, shape, pass->level - 1);
    kz_pyramid_level level = kz_level_of(&pass->jump, shape, pass->level);
    double *sums = (double *)level.sums + (size_t)row * (size_t)level.pitch;
    double most = 0;
    for (int square = col; square < col + KZ_LANES && square < level.cols; square++) {
        double sum = 0;
        KZ_UNROLL
        for (int quarter = 0; quarter < 4; quarter++) {
            double part = kz_attraction_at(&finer, 2 * row + quarter / 2, 2 * square + quarter % 2);
            most = part > most ? part : most;
            sum += part;
        }
        sums[square] = sum;
    }
    if (pass->level == 1)
        kz_atomic_max32(most_bits, kz_bits_of_float((float)most));
    if (pass->level == kz_whole_map(&pass->jump).level && col == 0)
        table[KZ_MOST_ATTRACTION] = kz_float_of_bits(*most_bits);
}

KZ_RULE void kz_sum_lists(const kz_attraction_sums *pass, const kz_shape *shape,
                          kz_kernel_part part, int row, int col, double sums[KZ_LANES]) {
    kz_pyramid_level level = kz_level_of(&pass->jump, shape, pass->level);
    int top = kz_first_listed(row);
    for (int line = top; line < top + KZ_LISTED; line++) {
        const double *densities = kz_densities_of(&pass->jump, part) +
                                  kz_density_index(pass->level, line - row, -KZ_LIST_REACH);
        const double *around = level.sums + (ptrdiff_t)line * level.pitch + col - KZ_LIST_REACH;
        /* An even column's list lacks the first of these, and an odd one's the last. */
        KZ_EACH_LANE (lane) {
            KZ_UNROLL
            for (int i = 0; i < KZ_LIST_SIDE; i++) {
                bool listed = i != (lane & 1 ? KZ_LIST_SIDE - 1 : 0);
                // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only level 0 has no sums
                sums[lane] = fma(listed ? densities[i] : 0, around[lane + i], sums[lane]);
            }
        }
    }
}

/* After the level above. */
KZ_RULE void kz_weigh_squares(const kz_attraction_sums *pass, const kz_shape *shape, int row,
                              int col) {
    const kz_jump_kernel *jump = &pass->jump;
    int cols = kz_squares_along(shape->cols, pass->level);
    bool has_parent = pass->level < kz_whole_map(jump).level;
    for (int index = 0; index < KZ_KERNEL_PARTS && col < cols; index++) {
        kz_kernel_part part = (kz_kernel_part)index;
        if (!kz_has_fixed_envelope(jump, part))
            continue;
        double sums[KZ_LANES] = {0};
        kz_sum_lists(pass, shape, part, row, col, sums);
        kz_square first = {pass->level, row, col};
        kz_square parent = {pass->level + 1, row / 2, col / 2};
        double *weights = (double *)kz_weight_of(jump, shape, part, first);
        const double *coarser = has_parent ? kz_weight_of(jump, shape, part, parent) : NULL;
        KZ_EACH_LANE (lane)
            if (col + lane < cols)
                weights[lane] = coarser ? sums[lane] + coarser[lane / 2] : sums[lane];
    }
}

/* A source's normaliser is the sum of the kernel times the attraction. `scales` comes with the
 * stencil's part of it, times the entry's share, and a bound is added for the rest. It leaves with
 * the inverse of that, and `jumping` with the bound's share of it.
 *
 * Where that part is too small for a float, or to outweigh the errors of the stencil's least
 * weights, the scale is 0 and all jump. */
KZ_RULE void kz_normalise(const kz_attraction_sums *pass, const kz_shape *shape, int row, int col) {
    const kz_jump_kernel *jump = &pass->jump;
    enum { SIDE = 1 << KZ_FINEST_LIST };
    size_t cell = kz_cell(shape, row, col);
    float most = (float)kz_places_table(jump)[KZ_MOST_ATTRACTION];
    float least = most > 0x1p60F ? INFINITY : most > 0x1p-30F ? most * 0x1p-30F : 0x1p-60F;
    double even = kz_even_far_bound(jump);
    float scales[KZ_LANES];
    float jumping[KZ_LANES];
    for (int first = 0; first < KZ_LANES; first += SIDE) {
        double fixed = col + first < shape->cols
                           ? kz_fixed_weight(jump, shape, KZ_FAR_PART, row, col + first)
                           : 0;
        for (int lane = first; lane < first + SIDE; lane++)
            jumping[lane] = (float)(fixed < even ? fixed : even);
    }
    kz_load_floats(pass->scales, cell, scales);
    KZ_EACH_LANE (lane) {
        float near = scales[lane] / (float)jump->share;
        bool sound = near >= least && near < INFINITY;
        float far = jumping[lane] > near * 0x1p-100F ? jumping[lane] : 0.0F;
        scales[lane] = sound ? 1.0F / (near + far) : 0.0F;
        jumping[lane] = sound ? far * scales[lane] : 1.0F;
    }
    kz_store_floats(pass->scales, cell, scales);
    kz_store_floats(pass->jumping, cell, jumping);
}
