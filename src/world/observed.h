/* What was really seen, cell by cell, for each of a scenario's observations. */
#pragma once

#include "world/world.h"

/* Bits of a cell in the world's `observed`. One that is outside has none. */
enum { KZ_SURVEYED = 1, KZ_FOUND = 2, KZ_IN_BASELINE = 4 };

static inline bool kz_is_scored(uint8_t mark) {
    return (mark & (KZ_SURVEYED | KZ_IN_BASELINE)) == KZ_SURVEYED;
}

/* Maps of rows x cols that only some observations have; NULL for the others. */
typedef struct kz_observed_details {
    uint32_t *counts[KZ_MAX_OBSERVATIONS];  /* how many were found in each surveyed cell */
    uint32_t *centres[KZ_MAX_OBSERVATIONS]; /* the dates of an entry share one */
} kz_observed_details;

/* Fills the world's `observed`, once it has its arrivals. */
bool kz_observed_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                      kz_error *error);
void kz_observed_free(kz_world *world);

static inline const uint8_t *kz_observed(const kz_world *world, int observation) {
    return world->observed + (size_t)observation * kz_grid_cells(&world->grid);
}

/* With `regions`, each cell's stand-in: the centre of its region, or itself if it lies in none.
 * Only centres are then surveyed or found. NULL without regions. */
static inline const uint32_t *kz_region_centres(const kz_world *world, int observation) {
    return world->observed_details->centres[observation];
}

/* The cell that stands for this one. */
static inline size_t kz_observed_cell(const kz_world *world, int observation, size_t cell) {
    const uint32_t *centres = kz_region_centres(world, observation);
    return centres ? centres[cell] : cell;
}

/* The marks of that cell. */
static inline uint8_t kz_observed_at(const kz_world *world, int observation, size_t cell) {
    return kz_observed(world, observation)[kz_observed_cell(world, observation, cell)];
}

/* A map with KZ_IN_BASELINE in the cells of the introductions at step 0. The caller frees it. */
uint8_t *kz_starting_cells(const kz_scenario *scenario, const kz_world *world, kz_error *error);

void kz_add_to_baseline(kz_world *world, int observation, size_t cell);

/* "2020-12-31" or "step 4" */
enum { KZ_OBSERVATION_LABEL = 24 };
char *kz_observation_label(const kz_observation *observation, char text[KZ_OBSERVATION_LABEL]);
