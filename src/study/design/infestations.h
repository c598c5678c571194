/* What new traps could find: each replicate's infested cells at each visit, but the known ones. */
#pragma once

#include "study/design/problem.h"
#include "study/study.h"

/* A replicate's figures. A *loss* is what a goal of first detection seeks to lower: whether nothing
 * is detected, or the step or the area at detection. */
enum {
    KZ_FINAL_LOSS, /* if no new trap finds anything */
    KZ_OWN_CELLS,  /* that the scenario's own surveys find */
    KZ_VISIT_LOSSES,
};

typedef struct {
    int replicates, visits;
    double *figures;       /* KZ_VISIT_LOSSES and a loss for each visit, for each replicate */
    kz_trial_words *words; /* of each: for each visit a number, and so many cells and counts */
} kz_infestations;

static inline const double *kz_figures_of(const kz_infestations *all, int replicate) {
    return all->figures + (size_t)replicate * (KZ_VISIT_LOSSES + all->visits);
}

typedef struct {
    uint32_t cell, count;
} kz_infested_cell;

typedef struct {
    const kz_infested_cell *first, *end; /* rising */
} kz_visit_cells;

/* Gives the visits of a replicate's words in turn. `*next` starts at its first word. */
static inline kz_visit_cells kz_next_visit(const uint32_t **next) {
    const kz_infested_cell *first = (const kz_infested_cell *)(*next + 1);
    const kz_infested_cell *end = first + **next;
    *next = &end->cell;
    return (kz_visit_cells){first, end};
}

/* Every rank calls it, and rank 0 gets twice the design's replicates. It is true also when the
 * study was stopped. Free them also after a failure. */
bool kz_simulate_infestations(kz_infestations *all, kz_study *study,
                              const kz_design_problem *problem, kz_error *error);
void kz_infestations_free(kz_infestations *all);

/* The first half, which a design is scored on, or the second, which it is chosen on. */
kz_infestations kz_half_of(const kz_infestations *all, bool second);

/* Refuses what would not fit in memory. */
bool kz_design_fits(double bytes, const kz_design_problem *problem, kz_error *error);
