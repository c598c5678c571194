/* The propagule pressure on a cell near a barrier: the sum of each tap times its cell's output,
 * times the permeabilities on the path between.
 *
 * Seen from the destination, the paths of a quadrant's taps form a prefix tree, which Horner's rule
 * sums with one product for each node. To add a node to a sum: add up its children from 0, the one
 * to the side, then the one below, then the one past the corner; add that times the node's
 * permeability; add its tap times its output. Each addition is an fma. Zero taps change nothing, so
 * a back end may leave out or add branches that have no others. */
#pragma once

#include "kernels/model/core/portable.h"

enum {
    KZ_MAX_PATH_REACH = 20,
    KZ_QUADRANTS = 4, /* south-east, south-west, north-east, north-west */
    KZ_MAX_PATH_DEPTH = 2 * KZ_MAX_PATH_REACH,
    KZ_SHORT_PATH_SIDE = 8,
};

/* Above 0 if the path to a tap goes on from the cell (`row`, `col`) to the one below, below 0 if to
 * the side, and 0 if past the corner. */
#define KZ_PATH_LEAD(tap_row, tap_col, row, col)                                                   \
    ((tap_row) * (2 * (col) + 1) - (tap_col) * (2 * (row) + 1))

/* The tree in postfix order, for a sum and a stack of earlier sums. */
typedef enum {
    KZ_PATH_TAP,    /* sum += tap x output */
    KZ_PATH_BRANCH, /* pushes the sum, and then sum = tap x output */
    KZ_PATH_CROSS,  /* sum *= permeability */
    KZ_PATH_JOIN,   /* sum = sum x permeability + the sum that it pops */
} kz_path_action;

typedef struct __attribute__((aligned(4))) {
    uint8_t action, row, col;
} kz_path_step;

/* The four mirror images of a tap. One on an axis counts as south or east, and is 0 in the
 * others. */
typedef struct __attribute__((aligned(16))) {
    float in[KZ_QUADRANTS];
} kz_quadrant_taps;

typedef struct {
    int reach_rows, reach_cols;
    float centre; /* the tap of those who stay, and cross nothing */
    int step_count, tap_count;
    const kz_path_step *steps;
    const kz_quadrant_taps *taps; /* in the order of the steps that use them */
    /* The taps again by row and column, if none lies further. */
    float short_taps[KZ_QUADRANTS][KZ_SHORT_PATH_SIDE][KZ_SHORT_PATH_SIDE];
} kz_path_tree;

/* The cells that are summed at once: a column on a GPU, and a row on a CPU. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the indices are declared. */
#ifdef __CUDACC__
#define KZ_PATH_LANES 2
#define KZ_EACH_PATH_LANE(lane) KZ_UNROLL for (int lane = 0; lane < KZ_PATH_LANES; lane++)
#else
#define KZ_PATH_LANES 16
#define KZ_EACH_PATH_LANE(lane)                                                                    \
    _Pragma("GCC unroll 1") for (int lane = 0; lane < KZ_PATH_LANES; lane++)
#endif

#define KZ_EACH_PATH_SUM(quadrant, lane)                                                           \
    KZ_UNROLL for (int quadrant = 0; (quadrant) < KZ_QUADRANTS; (quadrant)++)                      \
        KZ_EACH_PATH_LANE (lane)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Maps with the same layout, which point at the first lane's cell. */
typedef struct {
    const float *output, *permeability;
    int row_stride, lane_stride;
} kz_path_patch;

typedef float kz_quadrant_sums[KZ_QUADRANTS][KZ_PATH_LANES];

KZ_RULE void kz_sum_path_tree(const kz_path_tree *tree, kz_path_patch patch,
                              kz_quadrant_sums totals) {
    kz_quadrant_sums sums = {{0}};
    kz_quadrant_sums stack[KZ_MAX_PATH_DEPTH];
    const kz_quadrant_taps *taps = tree->taps;
    int depth = 0;
    for (const kz_path_step *next = tree->steps, *end = next + tree->step_count; next < end;) {
        kz_path_step step = *next++;
        int east = step.row * patch.row_stride + step.col;
        int west = east - 2 * step.col;
        const ptrdiff_t at[KZ_QUADRANTS] = {east, west, -west, -east};
        ptrdiff_t stride = patch.lane_stride;
        if (step.action == KZ_PATH_CROSS) {
            KZ_EACH_PATH_SUM (q, lane)
                sums[q][lane] *= patch.permeability[at[q] + lane * stride];
        } else if (step.action == KZ_PATH_JOIN) {
            depth--;
            KZ_EACH_PATH_SUM (q, lane)
                // NOLINTNEXTLINE(clang-analyzer-*): a branch comes before each join
                sums[q][lane] = fmaf(patch.permeability[at[q] + lane * stride], sums[q][lane],
                                     stack[depth][q][lane]);
        } else if (step.action == KZ_PATH_BRANCH) {
            kz_quadrant_taps tap = *taps++;
            KZ_EACH_PATH_SUM (q, lane) {
                stack[depth][q][lane] = sums[q][lane];
                sums[q][lane] = tap.in[q] * patch.output[at[q] + lane * stride];
            }
            depth++;
        } else {
            kz_quadrant_taps tap = *taps++;
            KZ_EACH_PATH_SUM (q, lane)
                sums[q][lane] = fmaf(tap.in[q], patch.output[at[q] + lane * stride], sums[q][lane]);
        }
    }
    KZ_EACH_PATH_SUM (q, lane)
        totals[q][lane] = sums[q][lane];
}

/* `sums` are those of the children of the root. */
KZ_RULE float kz_pressure_by_paths(const kz_path_tree *tree, kz_path_patch patch,
                                   kz_quadrant_sums sums, int lane) {
    float arriving = (sums[0][lane] + sums[1][lane]) + (sums[2][lane] + sums[3][lane]);
    ptrdiff_t at = (ptrdiff_t)lane * patch.lane_stride;
    return fmaf(patch.permeability[at], arriving, tree->centre * patch.output[at]);
}
