/* What a scenario's files hold, on its grid. It is loaded once, and only its cache changes. */
#pragma once

#include "geo/compass.h"
#include "io/checksum.h"
#include "kernels/model/core/plane.h"
#include "scenario/scenario.h"

typedef struct {
    float *values; /* rows x cols, at the start of the run; NaN where there is no data */
    float min, max;
    bool has_gaps;
    bool aligned;                 /* its file has the grid's cells */
    bool borrowed;                /* a copy whose `values` are its original's */
    int source;                   /* the layer whose later bands it shares, or itself */
    struct kz_timeline *timeline; /* NULL unless the layer changes during the run */
    float *even_values; /* if it gives a wind: the one value of each slice that the run has */
    struct kz_code_names *names; /* of its codes, in io/code_names.h; never NULL once it is read */

    /* NULL unless it is coarse: see layers/coarse_cells.h. */
    struct kz_warp_lookup *lookup; /* of the coarse cells in its files */
    float *coarse_values;

    kz_temperature_unit unit; /* by its key or its files */
    bool is_degree_days,
        has_coarse_sums; /* it has no timeline or lookup, and goes by its inputs' */
} kz_layer;

static inline bool kz_layer_changes(const kz_layer *layer) {
    return layer->timeline || layer->is_degree_days;
}

static inline bool kz_layer_is_coarse(const kz_layer *layer) {
    return layer->lookup || layer->has_coarse_sums;
}

/* The whole years that all layers with `shuffle_years` have. */
typedef struct kz_shuffled_years {
    int *years; /* rising */
    int count;  /* 0 if no layer is shuffled */
    int first_simulated;
} kz_shuffled_years;

typedef struct {
    int row, col;
    uint32_t count;
} kz_arrival;

/* The cells of one KZ_AT_CELLS introduction: each is inside, and listed once. */
typedef struct {
    kz_arrival *cells;
    size_t count;
    struct kz_imprecise_arrivals *imprecise; /* if given, each replicate draws its own cells */
} kz_arrivals;

/* A population's capacity in whole individuals. A random layer counts as its mean. */
typedef struct {
    uint32_t most; /* over all cells and steps */
    double mean;   /* over the inside cells, at the start */
} kz_capacities;

typedef struct {
    kz_grid grid;
    char *replaced_crs; /* the scenario's own, if the grid took another; or NULL */
    kz_compass compass;
    const kz_scenario *scenario; /* that it was loaded for, to tell it from a study's variants */
    kz_layer *layers;            /* in the scenario's order, and then its copies */
    int layer_count, layer_copies;
    kz_shuffled_years shuffled;
    struct kz_layer_cache *cache; /* NULL if no map is read twice */
    struct kz_memo *memo;         /* of what its runs work out alike; may be NULL */
    uint8_t *inside;              /* rows x cols; NULL if every cell is inside */
    uint64_t inside_count;
    struct kz_coarse_cells *coarse; /* NULL if no layer is coarse */
    kz_capacities capacities[KZ_MAX_POPULATIONS];
    kz_arrivals *arrivals; /* by each introduction's `number` */
    int arrivals_count;
    struct kz_routes *routes; /* of the entries with a network or links */
    struct kz_zone_codes *zones;
    int zone_count, survey_count;
    struct kz_trap_sites *traps; /* of each survey */
    kz_records candidates;       /* the points of `design`, in the grid's coordinates */
    uint8_t *observed;           /* a map for each observation; see observed.h */
    struct kz_observed_details *observed_details;
    kz_polylines outlines;
    kz_input_file *files;
    int file_count;
    bool of_one_trial; /* a study loaded it for one set of values */

    /* A posterior's, which must outlive the world's runs; either may be NULL. */
    const struct kz_start_states *start;
    const struct kz_fitted_model *fitted;
} kz_world;

/* Finds the grid from file headers alone, so that one too large for memory is refused at once. */
bool kz_world_grid(const kz_scenario *scenario, kz_grid *grid, kz_error *error);

/* The same, with remarks on how the grid was chosen. `replaced_crs` may be NULL. */
bool kz_world_choose_grid(const kz_scenario *scenario, kz_grid *grid, char **replaced_crs,
                          const kz_notes *notes, kz_error *error);

/* Also checks each quantity's range in every inside cell. */
kz_world *kz_world_load(const kz_scenario *scenario, const kz_notes *notes, kz_error *error);

/* The same on the grid and the inside cells of a fitted model, unless that is NULL. */
kz_world *kz_world_load_fitted(const kz_scenario *scenario, const struct kz_fitted_model *fitted,
                               const kz_notes *notes, kz_error *error);

/* Whether a layer changes during the run. */
bool kz_world_has_dates(const kz_world *world);

void kz_world_free(kz_world *world);
