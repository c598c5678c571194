/* The local and scatter passes. A new one is a rule, a kind and a case here: both back ends run
 * whatever this file lists. */
#pragma once

#include "kernels/model/dispersal/attraction_sums.h"
#include "kernels/model/dispersal/fft_dispersal.h"
#include "kernels/model/dispersal/open_sources.h"
#include "kernels/model/dispersal/portion.h"
#include "kernels/model/management/protect.h"
#include "kernels/model/management/scale.h"
#include "kernels/model/observe/derive.h"
#include "kernels/model/observe/ensemble_map.h"
#include "kernels/model/observe/sighting.h"
#include "kernels/model/population/cohorts.h"
#include "kernels/model/population/host_kinds.h"
#include "kernels/model/population/introduce.h"
#include "kernels/model/population/random_layer.h"

typedef enum {
    KZ_PASS_THIN,
    KZ_PASS_PRODUCE,
    KZ_PASS_WEIGH,
    KZ_PASS_SELECT_SOURCES,
    KZ_PASS_LOAD_BLOCKS,
    KZ_PASS_APPLY_SPECTRUM,
    KZ_PASS_STORE_BLOCKS,
    KZ_PASS_SUM_SQUARES,
    KZ_PASS_WEIGH_SQUARES,
    KZ_PASS_NORMALISE,
    KZ_PASS_PORTION_PROPAGULES,
    KZ_PASS_PORTION_MOVERS,
    KZ_PASS_DEVELOP,
    KZ_PASS_DEVELOP_WITH_DELAYS,
    KZ_PASS_RECRUIT,
    KZ_PASS_RELEASE,
    KZ_PASS_BLANK,
    KZ_PASS_UNDO_ARRIVALS,
    KZ_PASS_LEVELS,
    KZ_PASS_HOSTS,
    KZ_PASS_CONTRIBUTE,
    KZ_PASS_SEARCH_ARRIVALS,
    KZ_PASS_ENSEMBLE_MAP,
    KZ_PASS_COPY,
    KZ_PASS_SIGHT,
    KZ_PASS_STATISTICS,
    KZ_PASS_SUM_WEIGHTED,
    KZ_PASS_SUM_COUNTS,
    KZ_PASS_FOLLOW_DENSITY,
    KZ_PASS_CROWD_PARENTS,
    KZ_PASS_MATE,
    KZ_PASS_SEARCH_FOR_VICTIMS,
    KZ_PASS_DEATHS,
    KZ_PASS_ADMIT,
    KZ_PASS_LAND_ON_KIND,
    KZ_PASS_TOSS_CELLS,
    KZ_PASS_MERGE_LIVE_TILES,
    KZ_PASS_RECONCILE_COHORTS,
    KZ_PASS_AGE_COHORTS,
    KZ_PASS_MERGE_STACKS,
    KZ_PASS_TAKE_MATURE,
    KZ_PASS_PROTECT_WHOLE_CELLS,
    KZ_PASS_PROTECT_PARTS,
    KZ_PASS_SCALE,
    KZ_PASS_FILL_LATTICE,
    KZ_PASS_SMOOTH_LATTICE,
    KZ_PASS_DRAW_LAYER,
    KZ_PASS_SOLVE_BETA_LAYER,
    KZ_PASS_ROUND,
    KZ_PASS_KINDS,
} kz_pass_kind;

typedef struct kz_cell_pass {
    kz_pass_kind kind;
    kz_shape extent;         /* what the pass runs over: the map, or a list folded into rows */
    const uint8_t *only;     /* optional: skips the tiles that are not flagged */
    kz_event_counts *events; /* added to */
    kz_population_state population;
    union {
        kz_life_cycle life_cycle;
        kz_transform transform;
        kz_source_selection selection;
        kz_attraction_sums attraction;
        kz_portion portion;
        kz_release release;
        kz_derive derive;
        kz_contribution contribution;
        kz_arrival_search arrival_search;
        kz_ensemble_map ensemble_map;
        kz_sighting sighting;
        kz_statistics_pass statistics_pass;
        kz_count_sum sum;
        kz_density_curve curve;
        kz_source_crowding source_crowding;
        kz_admission admission;
        kz_encounter encounter;
        kz_deaths deaths;
        kz_host_landing landing;
        kz_cohorts cohorts;
        kz_protection protection;
        kz_scaling scaling;
        kz_random_layer_pass random_layer;
        kz_rounding rounding;
    } with;
} kz_cell_pass;

KZ_SHARED bool kz_is_development(kz_pass_kind kind) {
    return kind == KZ_PASS_DEVELOP || kind == KZ_PASS_DEVELOP_WITH_DELAYS;
}

KZ_RULE void kz_population_pass_lanes(const kz_cell_pass *pass, kz_pass_kind kind, int row, int col,
                                      kz_event_counts *events) {
    const kz_population_state *population = &pass->population;
    size_t cell = kz_cell(&pass->extent, row, col);
    switch (kind) {
    case KZ_PASS_THIN:
        kz_thin(population, cell);
        break;
    case KZ_PASS_PRODUCE:
        kz_produce(population, &pass->with.life_cycle, cell);
        break;
    case KZ_PASS_DEVELOP:
    case KZ_PASS_DEVELOP_WITH_DELAYS:
        kz_develop(population, &pass->with.life_cycle, kind != KZ_PASS_DEVELOP, cell, events);
        break;
    case KZ_PASS_RECRUIT:
        kz_recruit(population, &pass->with.life_cycle, cell, events);
        break;
    case KZ_PASS_RELEASE:
        if (pass->with.release.sites)
            kz_release_at_sites(population, &pass->with.release, cell);
        else
            kz_release_everywhere(population, &pass->with.release, row, col);
        break;
    case KZ_PASS_SUM_WEIGHTED:
        kz_sum_weighted(&population->habitat, &pass->with.sum, cell);
        break;
    case KZ_PASS_SUM_COUNTS:
        kz_sum_counts(&pass->with.sum, cell, population->alarms);
        break;
    case KZ_PASS_FOLLOW_DENSITY:
        kz_follow_density(&pass->with.curve, cell);
        break;
    case KZ_PASS_CROWD_PARENTS:
        kz_crowd_parents(&population->habitat, &pass->with.source_crowding, cell);
        break;
    case KZ_PASS_MATE:
        kz_mate(&pass->with.encounter, cell);
        break;
    case KZ_PASS_SEARCH_FOR_VICTIMS:
        kz_search_for_victims(&pass->with.encounter, cell);
        break;
    case KZ_PASS_DEATHS:
        kz_draw_deaths(population, &pass->with.deaths, cell);
        break;
    case KZ_PASS_ADMIT:
        kz_admit_waiting(population, &pass->with.admission, cell);
        break;
    case KZ_PASS_LAND_ON_KIND:
        kz_land_on_kind(population, &pass->with.landing, row, col);
        break;
    case KZ_PASS_TOSS_CELLS:
        kz_toss_cells(population, (float *)pass->with.derive.to.cells, cell);
        break;
    case KZ_PASS_MERGE_LIVE_TILES:
        kz_merge_live_tiles(population, (const uint8_t *)pass->with.derive.from.cells, cell);
        break;
    case KZ_PASS_RECONCILE_COHORTS:
        kz_reconcile_cohorts(population, &pass->with.cohorts, cell);
        break;
    case KZ_PASS_AGE_COHORTS:
        kz_age_cohorts(population, &pass->with.cohorts, cell, events);
        break;
    case KZ_PASS_MERGE_STACKS:
        kz_merge_stacks(population, &pass->with.cohorts, cell);
        break;
    case KZ_PASS_TAKE_MATURE:
        kz_take_mature(population, &pass->with.cohorts, cell, events);
        break;
    case KZ_PASS_PROTECT_WHOLE_CELLS:
        kz_protect_whole_cells(population, &pass->with.protection, cell);
        break;
    case KZ_PASS_PROTECT_PARTS:
        kz_protect_parts(population, &pass->with.protection, cell);
        break;
    case KZ_PASS_SCALE:
        kz_scale_rate(&pass->with.scaling, population->random.step, cell);
        break;
    default:
        break;
    }
}

KZ_RULE void kz_dispersal_pass_lanes(const kz_cell_pass *pass, kz_pass_kind kind, int row, int col,
                                     kz_event_counts *events) {
    const kz_population_state *population = &pass->population;
    size_t cell = kz_cell(&pass->extent, row, col);
    switch (kind) {
    case KZ_PASS_WEIGH:
        kz_measure_output(population, &pass->with.transform, row, col, events);
        break;
    case KZ_PASS_SELECT_SOURCES:
        kz_select_sources(&pass->with.selection, &pass->extent, row, col);
        break;
    case KZ_PASS_LOAD_BLOCKS:
        kz_load_blocks(population, &pass->with.transform, row, col);
        break;
    case KZ_PASS_APPLY_SPECTRUM:
        kz_apply_spectrum(&pass->with.transform, row, col);
        break;
    case KZ_PASS_STORE_BLOCKS:
        kz_store_blocks(population, &pass->with.transform, row, col);
        break;
    case KZ_PASS_SUM_SQUARES:
        kz_sum_squares(&pass->with.attraction, &population->shape, row, col);
        break;
    case KZ_PASS_WEIGH_SQUARES:
        kz_weigh_squares(&pass->with.attraction, &population->shape, row, col);
        break;
    case KZ_PASS_NORMALISE:
        kz_normalise(&pass->with.attraction, &population->shape, row, col);
        break;
    case KZ_PASS_PORTION_PROPAGULES:
        kz_portion_propagules(&pass->with.portion, cell);
        break;
    case KZ_PASS_PORTION_MOVERS:
        kz_portion_movers(population, &pass->with.portion, cell);
        break;
    default:
        break;
    }
}

KZ_RULE void kz_observation_pass_lanes(const kz_cell_pass *pass, kz_pass_kind kind, int row,
                                       int col) {
    const kz_population_state *population = &pass->population;
    size_t cell = kz_cell(&pass->extent, row, col);
    switch (kind) {
    case KZ_PASS_BLANK:
        kz_derive_blank(&pass->with.derive, cell);
        break;
    case KZ_PASS_UNDO_ARRIVALS:
        kz_undo_arrivals(&pass->with.derive, cell, (int)population->random.step);
        break;
    case KZ_PASS_LEVELS:
        kz_derive_levels(&pass->with.derive, cell);
        break;
    case KZ_PASS_HOSTS:
        kz_derive_hosts(&population->habitat, &pass->with.derive, cell);
        break;
    case KZ_PASS_CONTRIBUTE:
        kz_contribute(&pass->with.contribution, &pass->extent, cell);
        break;
    case KZ_PASS_SEARCH_ARRIVALS:
        kz_search_arrivals(&pass->with.arrival_search, kz_padded_cells(&pass->extent), cell);
        break;
    case KZ_PASS_ENSEMBLE_MAP:
        kz_make_ensemble_map(&pass->with.ensemble_map, kz_padded_cells(&pass->extent), cell);
        break;
    case KZ_PASS_COPY:
        kz_derive_copy(&pass->with.derive, cell);
        break;
    case KZ_PASS_SIGHT:
        kz_sight(population, &pass->with.sighting, cell);
        break;
    case KZ_PASS_STATISTICS:
        kz_sum_statistics(&pass->with.statistics_pass, &pass->extent, row, col);
        break;
    default:
        break;
    }
}

KZ_RULE void kz_layer_pass_lanes(const kz_cell_pass *pass, kz_pass_kind kind, int row, int col) {
    size_t cell = kz_cell(&pass->extent, row, col);
    switch (kind) {
    case KZ_PASS_FILL_LATTICE:
        kz_fill_lattice(&pass->with.random_layer, cell);
        break;
    case KZ_PASS_SMOOTH_LATTICE:
        kz_smooth_lattice_row(&pass->with.random_layer.lattice, row, col, cell);
        break;
    case KZ_PASS_DRAW_LAYER:
        kz_draw_layer(&pass->with.random_layer, false, &pass->extent, row, col);
        break;
    case KZ_PASS_SOLVE_BETA_LAYER:
        kz_draw_layer(&pass->with.random_layer, true, &pass->extent, row, col);
        break;
    case KZ_PASS_ROUND:
        kz_round_field(&pass->with.rounding, cell);
        break;
    default:
        break;
    }
}

/* `kind` repeats what `pass` says, so that a caller can make it a constant. One of these has it. */
KZ_RULE void kz_pass_lanes(const kz_cell_pass *pass, kz_pass_kind kind, int row, int col,
                           kz_event_counts *events) {
    kz_population_pass_lanes(pass, kind, row, col, events);
    kz_dispersal_pass_lanes(pass, kind, row, col, events);
    kz_observation_pass_lanes(pass, kind, row, col);
    kz_layer_pass_lanes(pass, kind, row, col);
}
