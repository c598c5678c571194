/* What each way of spreading propagules costs, in multiplications by a stencil's weight (taps). The
 * figures lie between a CPU's and a GPU's, since the split must not depend on the back end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { KZ_MAX_REACH = 32 }; /* of a stencil */

/* Of one jump, of finding whether a cell sends any, and of one element of an FFT. */
enum { KZ_JUMP_COST = 1000, KZ_JUMP_COUNT_COST = 6, KZ_TRANSFORM_COST = 2400 };

/* Of one attracted jump, and of taking a cell's propagule pressure through a map. */
enum { KZ_ATTRACTED_JUMP_COST = 8000, KZ_OWN_PASS_COST = 100 };

/* Of one jump among barriers, and of a node of a short or any other tree of paths. */
enum { KZ_BARRIER_JUMP_COST = 4000, KZ_PATH_COST = 4 };
#define KZ_SHORT_PATH_COST 1.5

/* The fixed cost of FFT dispersal in a step, with the wait for the sums that decide on it. */
#define KZ_TRANSFORM_OVERHEAD 2e9

/* For one cell. A stencil is padded to a reach of 3, 7, 11 and so on. */
static inline double kz_stencil_cost(int reach_rows, int reach_cols) {
    return (2.0 * (reach_rows | 3) + 1) * (2 * (reach_cols | 3) + 1);
}

/* The blocks of FFT dispersal overlap by the reach on each side, and go through the transform in
 * pairs. */
typedef struct {
    int side, reach; /* 0 where no transform could pay */
    double jumping;  /* the share that is still drawn as jumps */
    /* If set, it carries this entry with permeability, in place of those with the plain stencil. */
    bool barred;
    int entry;
} kz_blocking;

static inline int kz_block_step(kz_blocking blocking) {
    return blocking.side - 2 * blocking.reach;
}

static inline size_t kz_block_count(kz_blocking blocking, int rows, int cols) {
    int step = kz_block_step(blocking);
    return (size_t)((rows + step - 1) / step) * (size_t)((cols + step - 1) / step);
}

static inline double kz_transform_cost(kz_blocking blocking, size_t blocks, double sent) {
    size_t pairs = (blocks + 1) / 2;
    return KZ_TRANSFORM_OVERHEAD + KZ_JUMP_COST * sent * blocking.jumping +
           KZ_TRANSFORM_COST * (double)pairs * blocking.side * blocking.side;
}
