/* A run from the inside: what the engine's files share. */
#pragma once

#include "base/dates.h"
#include "engine/analysis.h"
#include "engine/fft_dispersal.h"
#include "engine/state.h"
#include "kernels/model/cell_pass.h"

struct kz_run {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_backend *backend;
    kz_run_options options;
    kz_store store;
    kz_state state;
    kz_landscape *landscape;
    kz_fields fields;
    kz_transport dispersal;
    kz_fft_dispersal *wide; /* NULL unless a transform may take the dispersal */
    kz_transport *movement; /* one for each stage; NULL if none moves */
    struct kz_sites *sites; /* for each introduction that lists cells */
    kz_analyser *analyser;
    struct kz_manager *manager; /* NULL without management */

    int replicate, step;
    int checked; /* steps whose alarms have been looked at */
    bool ignores_interrupt;
    kz_interruption interruption;
    kz_reading capacity;
    kz_window_maps windows; /* of this step; empty until asked for */
    struct {
        kz_map map;
        kz_plane plane; /* so that a map read in strips is made once */
    } last_read;
    kz_cell_pass pass; /* its population state is this step's */
};

/* Empties a map, and marks the cells that are outside in the first stage's. */
void kz_blank_map(kz_run *run, int name, const uint8_t *only);

/* Flags every tile as live, until the next step has looked at each. */
bool kz_flag_all_tiles(kz_run *run, kz_error *error);

/* step.c: the order of a step. */

/* Reads the landscape for the run's step into its pass. */
bool kz_prepare_step(kz_run *run, kz_error *error);

/* Rules 1 to 7. */
bool kz_update_population(kz_run *run, bool measuring, kz_error *error);

/* Sums the stages into abundance, and flags afresh the tiles that hold anyone. */
void kz_count_population(kz_run *run);

/* Rule 9. The fused update may have made the sums already. */
void kz_measure_population(kz_run *run, bool summed);

/* Runs the pass as `kind`, on the live tiles or on all. */
void kz_run_pass(kz_run *run, kz_pass_kind kind, bool live_only);

/* The same on any extent, and on the tiles that `only` flags unless it is NULL. */
void kz_run_pass_over(kz_run *run, kz_pass_kind kind, kz_shape extent, const uint8_t *only);

/* Fills in where they land. */
void kz_launch_jumps(kz_run *run, kz_jump_pass jump_pass);

/* interruption.c */

bool kz_may_begin_step(kz_run *run, kz_error *error);

/* After the propagules' jumps. If they were cut short, it takes the step back where it can. */
bool kz_jumps_are_whole(kz_run *run, kz_error *error);

/* introductions.c */

bool kz_send_introductions(kz_run *run, kz_error *error);
bool kz_introductions_are_due(const kz_run *run);

/* Those of the step that are dated within `days`. One without a date has the earliest. */
bool kz_introduce(kz_run *run, kz_period days, kz_error *error);

/* Management, whose files share manager.h. Each also serves a scenario without it. */

bool kz_manager_open(kz_run *run, kz_error *error);
void kz_manager_reset(kz_run *run);
void kz_manager_close(kz_run *run);

/* Before rule 1: no propagule establishes in a protected cell. */
void kz_shield_protected(kz_run *run);

bool kz_treatments_are_due(const kz_run *run);

/* Rule 8: introductions, surveys and treatments, by their dates. */
bool kz_intervene(kz_run *run, kz_error *error);

/* Rule 9: zones and impacts. */
bool kz_appraise(kz_run *run, kz_error *error);

/* Zeroes what kz_appraise has added in this step. */
void kz_clear_appraisal(kz_run *run);
