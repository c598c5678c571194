/* Splits a list of kernels into a near field, which is a stencil, and jumps beyond it. */
#pragma once

#include "dispersal/costs.h"
#include "kernels/model/dispersal/jump.h"
#include "world/layers/landscape.h"

/* The near field of one entry of dispersal, where the land changes what it sends. The weights are
 * those of open and even land, as shares of all propagules, and are laid out like the plan's. */
typedef struct {
    int entry;
    int reach_rows, reach_cols;
    double *weights;
} kz_own_stencil;

/* All the weights and the jumps' shares add up to the entries' shares, less those whom a
 * permeability of one number stops within the stencil. But an attracted entry's jump is of its
 * whole kernel, and each cell sends by it what the entry's stencil leaves. */
typedef struct {
    int reach_rows, reach_cols; /* at most KZ_MAX_REACH, unless the plan is for FFT dispersal */
    /* (2 reach_rows + 1) x (2 reach_cols + 1) shares sent to each offset, north first. */
    double *weights;
    kz_own_stencil own[KZ_MAX_KERNELS]; /* which `weights` leave out */
    int own_count;
    kz_jump_kernel jumps[KZ_MAX_KERNELS]; /* their lookups are in host memory */
    int entry_of_jump[KZ_MAX_KERNELS];
    int jump_count;
    kz_blocking blocking; /* of FFT dispersal, which is cheaper when the map is crowded */
    const kz_world *world;
    /* Where shares or winds change, this plan is empty and stands for many; with `in_portions`, a
     * step may take several of them. */
    bool changes, in_portions;
} kz_plan;

/* `output` is about how many propagules a crowded cell sends in a step: the more, the wider the
 * stencil that pays. With no entries, the plan is one weight of 1. Where FFT dispersal may pay,
 * this plan is the one for the steps in which it does not. The world must outlive it. */
bool kz_plan_make_dispersal(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                            bool wrap, double output, kz_error *error);

/* The same for the movers of cells that hold about `crowd`. Every stencil is square. */
bool kz_plan_make_movement(kz_plan *plan, const kz_kernels *kernels, const kz_world *world,
                           bool wrap, double crowd, kz_error *error);

/* Makes the plan for FFT dispersal, with the reach of the `blocking` of the plan `near`. That one's
 * own stencils serve both, and so do its attracted entries, which this one leaves out. */
bool kz_plan_make_fft(kz_plan *plan, const kz_kernels *kernels, const kz_plan *near, bool wrap,
                      kz_error *error);

void kz_plan_free(kz_plan *plan);

/* The stencil of this entry, or NULL if it has none of its own. */
const kz_own_stencil *kz_plan_own_stencil(const kz_plan *plan, int entry);

/* The share that jumps, from the entries that have no attraction, and no stencil of their own. */
double kz_plan_plain_jump_share(const kz_plan *plan);

/* NaN where a figure does not follow from a kernel, as on routes. */
typedef struct {
    double median, percentile_99; /* metres */
    double leaving;               /* the share that leaves its cell */
} kz_kernel_summary;

bool kz_kernel_summarise(const kz_kernel *kernel, const kz_world *world, kz_kernel_summary *summary,
                         kz_error *error);
