/* What was really seen, cell by cell, for each of a scenario's observations. */
#pragma once

#include "world/world.h"

/* Bits of a cell in the world's `observed`. One that is outside has none. */
enum { KZ_SURVEYED = 1, KZ_FOUND = 2, KZ_IN_BASELINE = 4 };

/* Maps of rows x cols that only some observations have; NULL for the others. */
typedef struct kz_observed_details {
    uint32_t *counts[KZ_MAX_OBSERVATIONS]; /* how many were found in each surveyed cell */
} kz_observed_details;

/* Fills the world's `observed`, once it has its arrivals. */
bool kz_observed_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                      kz_error *error);
void kz_observed_free(kz_world *world);

static inline const uint8_t *kz_observed(const kz_world *world, int observation) {
    return world->observed + (size_t)observation * kz_grid_cells(&world->grid);
}

/* "2020-12-31" or "step 4" */
enum { KZ_OBSERVATION_LABEL = 24 };
char *kz_observation_label(const kz_observation *observation, char text[KZ_OBSERVATION_LABEL]);
