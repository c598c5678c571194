/* The members of a run, which the engine's files share. */
#pragma once

#include "engine/analysis.h"
#include "engine/dispersal/transport.h"
#include "engine/state.h"
#include "kernels/model/cell_pass.h"
#include "scenario/step_events.h"

/* The top-level run has one of these for each other population. They share its landscape, its
 * quantities, its generators and its records, and take each step with it. */
struct kz_run {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_backend *backend;
    kz_run_options options;
    kz_arena arena;
    kz_arena state_arena;         /* lasts from trial to trial */
    kz_quantity_maps *quantities; /* likewise */
    const kz_population *population;
    kz_run *top; /* may be itself */
    kz_run *others[KZ_MAX_POPULATIONS - 1];
    kz_state state;
    kz_landscape *landscape;
    kz_transport dispersal;
    struct kz_fft_dispersal *fft;    /* NULL unless dispersal may go by Fourier transform */
    struct kz_portions *portions;    /* NULL unless the shares or winds of dispersal change */
    struct kz_movement *movement;    /* one for each stage; NULL if none moves */
    struct kz_sites *sites;          /* for each introduction that lists cells */
    uint32_t **region_centres;       /* on the back end, for each observation that has regions */
    struct kz_fitted_spread *fitted; /* NULL unless the world has a fitted model */
    uint8_t *sightings;              /* the caller's, from its last call of kz_run_sight */
    uint8_t *occupied_in_state; /* on the back end: 1 where its start state has anyone; or NULL */
    struct kz_lifetime_offspring *lifetime_offspring; /* NULL until it is needed */
    kz_analyser *analyser;
    struct kz_manager *manager; /* NULL without management */

    kz_step_events step_events; /* of the step */
    kz_trap_visits visits;      /* optional */
    int finds_until;            /* the last step in which the top-level population can be found */

    int replicate, step;
    int checked; /* steps whose alarms have been looked at */
    kz_interruption interruption;
    kz_quantity_in_step capacity; /* that is on the back end */
    bool capacity_changed;        /* in this step */
    bool summed;                  /* the fused update has made the step's sums */
    bool ignores_interrupt;
    kz_crowding crowding;   /* from the rates before anything changes them */
    unsigned unreconciled;  /* the kinds of change since its cohorts last followed its counts */
    uint32_t cohort_passes; /* in this step */
    kz_window_maps windows; /* of this step; empty until asked for */
    struct {
        kz_map map;
        kz_plane plane; /* so that a map read in strips is made once */
    } last_read;
    kz_cell_pass pass; /* its population state is this step's */
};

/* The run of a population, by its index. NULL after the last. */
static inline kz_run *kz_run_of(const kz_run *run, int index) {
    if (index > run->scenario->other_count)
        return NULL;
    return index ? run->top->others[index - 1] : run->top;
}

/* That of the population of which the run may be a part. */
static inline kz_run *kz_whole_of(kz_run *run) {
    return run->population->is_host_kind ? run->top : run;
}

/* The run of the population whose map that is. */
static inline kz_run *kz_run_with_map(const kz_run *run, kz_map map) {
    int other = (int)map - KZ_MAP_SUBTOTAL - kz_listed_stages(run->scenario);
    return other < 0 ? run->top : run->top->others[other];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared
#define KZ_EACH_RUN(each, run)                                                                     \
    for (kz_run *each = (run)->top; each; each = kz_run_of(each, each->population->index + 1))

/* The runs that hold a population's individuals: its kinds of host, or else itself. */
#define KZ_EACH_PART(part, run)                                                                    \
    for (kz_run *part = (run)->population->host_kinds ? (run)->others[0] : (run); part;            \
         part = part->population->index < (run)->population->host_kinds                            \
                    ? (run)->others[part->population->index]                                       \
                    : NULL)
// NOLINTEND(bugprone-macro-parentheses)
