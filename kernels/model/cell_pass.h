/* The local and scatter passes. A new one is a rule, a kind and a case here: both back ends run
 * whatever this file lists. */
#pragma once

#include "kernels/model/dispersal/attraction_sums.h"
#include "kernels/model/dispersal/fft_dispersal.h"
#include "kernels/model/dispersal/open_sources.h"
#include "kernels/model/observe/derive.h"
#include "kernels/model/observe/ensemble_map.h"
#include "kernels/model/observe/sighting.h"
#include "kernels/model/population/introduce.h"
#include "kernels/model/population/life_cycle.h"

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
    KZ_PASS_DEVELOP,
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
        kz_release release;
        kz_derive derive;
        kz_contribution contribution;
        kz_arrival_search arrival_search;
        kz_ensemble_map ensemble_map;
        kz_sighting sighting;
        kz_statistics_pass statistics_pass;
    } with;
} kz_cell_pass;

/* `kind` repeats what `pass` says, so that a caller can make it a constant. */
KZ_RULE void kz_pass_lanes(const kz_cell_pass *pass, kz_pass_kind kind, int row, int col,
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
    case KZ_PASS_DEVELOP:
        kz_develop(population, &pass->with.life_cycle, cell, events);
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
    case KZ_PASS_KINDS:
        break;
    }
}
