/* What a design is to choose from: the known cells, the candidate sites, and the visits. */
#pragma once

#include "ensemble/fitted_start.h"
#include "scenario/design_spec.h"
#include "study/design/cell_list.h"

/* Of `detect` in some visits: a number, or else a value at each candidate. */
typedef struct {
    double number;
    uint64_t map_version;
    float *values;
    float *hazards; /* with a number: kz_hazard_of_chance at each offset of the falloff */
} kz_detectability;

typedef struct {
    const kz_design_spec *spec;
    const kz_world *world;
    uint8_t *known; /* rows x cols */
    size_t known_count;

    kz_cell_list candidates;
    const kz_record **points; /* of each candidate; NULL where they are the centres of cells */
    double *costs;            /* of all visits to each; NULL where that is `cost` */
    double cost;

    int visit_count;
    int *visit_steps, *visit_kinds; /* the second among the detectabilities */
    kz_detectability *detectabilities;
    int detectability_count;
    kz_falloff falloff;
} kz_design_problem;

/* Refuses one that cannot be solved. Close it also after a failure. */
bool kz_design_problem_open(kz_design_problem *problem, const kz_scenario *scenario,
                            const kz_world *world, const kz_fitted_start *fitted,
                            const kz_notes *notes, kz_error *error);
void kz_design_problem_close(kz_design_problem *problem);

/* Steps of opening, in candidates.c: `known`, and then `candidates` and `points`. */
bool kz_find_known_cells(kz_design_problem *problem, const kz_scenario *scenario,
                         const kz_fitted_start *fitted, kz_error *error);
bool kz_list_candidates(kz_design_problem *problem, const kz_notes *notes, kz_error *error);

static inline double kz_cost_of_site(const kz_design_problem *problem, size_t candidate) {
    return problem->costs ? problem->costs[candidate] : problem->cost;
}

/* What a site takes of kz_design_room. */
static inline double kz_room_of_site(const kz_design_problem *problem, size_t candidate) {
    return problem->spec->traps ? 1 : kz_cost_of_site(problem, candidate);
}

/* The traps, or the budget with a margin that lets 0.3 pay for three at 0.1. */
static inline double kz_design_room(const kz_design_problem *problem) {
    return problem->spec->traps ? problem->spec->traps : problem->spec->budget * (1 + 1e-12);
}

/* For one individual at that offset of the falloff. */
static inline float kz_hazard_at(const kz_design_problem *problem, const kz_detectability *detect,
                                 size_t candidate, size_t offset) {
    return detect->values
               ? kz_hazard_of_chance(detect->values[candidate] * problem->falloff.factors[offset])
               : detect->hazards[offset];
}

/* In the grid's coordinates. */
void kz_place_of_site(const kz_design_problem *problem, size_t candidate, double *x, double *y);

/* Candidates, in the order of their choice. */
typedef struct {
    uint32_t *candidates;
    size_t count;
} kz_sites;

/* Gives it room for the most that a design can have. */
bool kz_sites_allocate(kz_sites *sites, const kz_design_problem *problem, kz_error *error);
