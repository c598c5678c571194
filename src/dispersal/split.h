/* Chooses how far the stencil and FFT dispersal reach, by what the rest would cost as jumps. */
#pragma once

#include "dispersal/costs.h"
#include "dispersal/radial.h"

/* The reaches that a plan can have: every one of a stencil, then those of FFT dispersal,
 * KZ_ROW_ALIGNMENT apart. */
enum { KZ_REACHES = KZ_MAX_REACH + 1 + 8 };

typedef struct {
    int rows, cols;
} kz_stencil_reach;

/* An entry of `dispersal` or `movement`, measured on the grid. */
typedef struct {
    const kz_kernel *kernel;
    kz_radial radial;
    double jumping[KZ_REACHES][KZ_REACHES]; /* the part beyond each reach in rows and in columns */
    bool even;        /* its permeability is one number, and is part of the plan's weights */
    bool transformed; /* the plan's weights are for its sources that have no barrier in reach */
    bool has_own_stencil;
    kz_stencil_reach
        own_reach;       /* serves in place of the plan's if it has, and under permeability */
    double barrier_cost; /* for a cell, if it has its own stencil for permeability alone */
} kz_entry;

/* `entry` starts zeroed. */
bool kz_measure_entry(kz_entry *entry, const kz_kernel *kernel, const kz_world *world,
                      kz_error *error);

/* Gives an entry of dispersal a stencil of its own, if the land changes what it sends. */
void kz_choose_own_stencil(kz_entry *entry, const kz_world *world, bool wrap, double output);

typedef struct {
    int reach_rows, reach_cols; /* of the stencil */
    kz_blocking blocking;       /* zeroed unless FFT dispersal may pay */
} kz_split;

kz_split kz_choose_split(const kz_grid *grid, const kz_entry *entries, int count, double output);

/* Of all who travel, the share that this entry sends as jumps. */
double kz_jump_share(const kz_entry *entry, int reach_rows, int reach_cols);

/* Whether its jumps draw even those who stay in their cell, as their share differs from cell to
 * cell. */
bool kz_only_jumps(const kz_kernel *kernel);

/* Whether a permeability of one number is all that keeps it from the plain stencil. */
bool kz_has_even_permeability(const kz_kernel *kernel);

/* How far an entry's near field goes, in a plan whose stencil has this reach. */
kz_stencil_reach kz_near_reach(const kz_entry *entry, int reach_rows, int reach_cols);

kz_offsets kz_matrix_offsets(const kz_kernel *kernel);
double kz_matrix_sum(const kz_kernel *kernel);
