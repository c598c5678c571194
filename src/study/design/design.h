/* Chooses the sites of traps on an ensemble, and scores them on fresh replicates. */
#pragma once

#include "result/writer.h"
#include "stats/intervals.h"
#include "study/design/problem.h"
#include "study/study.h"

typedef enum {
    KZ_DESIGNED,
    KZ_BY_RISK,
    KZ_ON_LATTICE,
    KZ_AT_RANDOM,
    KZ_PLACEMENTS
} kz_placement_kind;

/* The figures of a random one are means over several, and its sites those of the first. */
typedef struct {
    kz_sites sites;
    double *curve; /* the score with each further site */
    kz_interval score;
    kz_interval lead; /* by which the design is better, replicate by replicate */
    double cost;
    double validated; /* cells of `validate` that the sites reach */
} kz_placement;

typedef struct {
    kz_placement placements[KZ_PLACEMENTS];
    double *gains; /* of each of the design's sites, on the replicates that it was chosen on */
    double score_without;
    size_t validation_cells;
    bool is_best;
    float *risk;
} kz_design;

/* Every rank calls it, and rank 0 gets the design, unless the study was stopped. `design` starts
 * zeroed. The study's posterior, if any, has draws for twice the design's replicates. */
bool kz_make_design(kz_design *design, kz_study *study, const kz_design_problem *problem,
                    kz_error *error);
void kz_design_free(kz_design *design);

/* design_result.c */
bool kz_write_design(kz_writer *writer, const kz_design *design, const kz_design_problem *problem,
                     const kz_scenario *scenario, kz_error *error);
