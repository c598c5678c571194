/* The members of a run, which the engine's files share. */
#pragma once

#include "engine/analysis.h"
#include "engine/state.h"
#include "engine/transport.h"
#include "kernels/model/cell_pass.h"

struct kz_run {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_backend *backend;
    kz_run_options options;
    kz_arena arena;
    kz_arena state_arena; /* lasts from trial to trial */
    kz_state state;
    kz_landscape *landscape;
    kz_quantity_maps quantities;
    kz_transport dispersal;
    struct kz_fft_dispersal *fft;    /* NULL unless dispersal may go by Fourier transform */
    struct kz_movement *movement;    /* one for each stage; NULL if none moves */
    struct kz_sites *sites;          /* for each introduction that lists cells */
    uint32_t **region_centres;       /* on the back end, for each observation that has regions */
    struct kz_fitted_spread *fitted; /* NULL unless the world has a fitted model */
    uint8_t *sightings;              /* the caller's, from its last call of kz_run_sight */
    uint8_t *occupied_in_state; /* on the back end: 1 where its start state has anyone; or NULL */
    kz_analyser *analyser;
    struct kz_manager *manager; /* NULL without management */

    int replicate, step;
    int checked; /* steps whose alarms have been looked at */
    bool ignores_interrupt;
    kz_interruption interruption;
    kz_quantity_in_step capacity; /* that is on the back end */
    kz_window_maps windows;       /* of this step; empty until asked for */
    struct {
        kz_map map;
        kz_plane plane; /* so that a map read in strips is made once */
    } last_read;
    kz_cell_pass pass; /* its population state is this step's */
};
