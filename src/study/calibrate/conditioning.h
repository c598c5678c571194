/* Kept runs are like the observations in their statistics, but not cell by cell. Wherever a run's
 * sightings differ from the real ones, its counts are replaced by those of a run that agrees. */
#pragma once

#include "world/world.h"

/* For each cell, the latest fitted observation up to a step that surveyed it. */
typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    int step;
    int map_count;   /* of a state: as kz_list_state_maps has them */
    int16_t *latest; /* -1 if there is none */
    uint8_t *known;  /* in the baseline, or found by then */
    size_t found_count;
    struct kz_found_unit *found; /* rising */
} kz_latest_surveys;

/* Fill in the first four members. Free it also after a failure. */
bool kz_latest_surveys_gather(kz_latest_surveys *surveys, kz_error *error);
void kz_latest_surveys_free(kz_latest_surveys *surveys);

/* A cell of a state. Its unit is what was observed: the cell, or its region. */
typedef struct {
    uint32_t unit, cell;
    uint32_t seen; /* how many the run's own survey found in the unit */
    uint32_t counts[];
} kz_state_cell;

typedef struct {
    size_t count, room;
    size_t bytes; /* of each */
    char *cells;
} kz_state_cells;

static inline kz_state_cell *kz_state_cell_at(const kz_state_cells *list, size_t index) {
    return (kz_state_cell *)(void *)(list->cells + index * list->bytes);
}

/* Lists the cells that hold anything, by unit. `maps` has each of the state's, and `seen` what the
 * latest observation of each cell found. The caller frees the list's `cells`. */
bool kz_list_state(const kz_latest_surveys *surveys, const uint32_t *maps, const uint32_t *seen,
                   kz_state_cells *list, kz_error *error);

/* Gives one of `count` such states as it agrees with the surveys, by cell. */
bool kz_condition_state(const kz_latest_surveys *surveys, const kz_state_cells *states, int count,
                        int state, kz_state_cells *conditioned, kz_error *error);
