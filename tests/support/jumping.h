/* What the tests of dispersal share: a bare world, and jumps counted by where they end. */
#pragma once

#include "dispersal/plan.h"
#include "support/testing.h"

/* Without layers. Sides are metres. */
kz_world bare_world(int rows, int cols, double cell_width, double cell_height);

/* With a share of 1 and no `max_distance`. */
kz_kernel kernel_of(kz_kernel_kind kind, double scale, double shape);

/* Fails the test if the kernel is refused. */
kz_plan plan_of(kz_kernel *kernel, const kz_world *world, bool wrap, double output);

double weight_at(const kz_plan *plan, int south, int east);

/* The chance of landing at each offset up to `reach` cells away, north first, by following rays
 * from cell border to cell border. It is good to about four digits. The caller frees it. */
double *chances_by_rays(const kz_kernel *kernel, const kz_grid *grid, int reach);

/* Zeros. A test that cannot have them ends. */
void *zeros(size_t count, size_t size);

/* The counts of `draws` jumps from one cell: the map's cells row by row, then those that left
 * it, then those that were blocked or stranded. The caller frees them. */
double *count_landings(const kz_jump_kernel *jump, kz_shape shape, int row, int col, int draws);

/* A chi-square test with rare outcomes pooled, which a right sampler fails about once in a million
 * seeds. An outcome with no chance must never happen. */
void assert_counts_follow(const double *counts, const double *chances, size_t outcomes);
