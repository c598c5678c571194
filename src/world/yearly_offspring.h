/* R of a crowded population that is not kz_is_crowded_by_step: a recruit's lifetime offspring if
 * the rates of one simulated year held for ever. */
#pragma once

#include "world/layers/landscape.h"

typedef struct kz_yearly_offspring kz_yearly_offspring;

static inline bool kz_is_crowded_by_year(const kz_population *population) {
    return kz_is_crowded(population) && !kz_is_crowded_by_step(population);
}

/* Whether R may differ between cells. */
bool kz_offspring_have_map(const kz_population *population);

/* The scenario and the world must outlive it. */
kz_yearly_offspring *kz_offspring_open(const kz_scenario *scenario, const kz_population *population,
                                       const kz_world *world, kz_error *error);
void kz_offspring_close(kz_yearly_offspring *self);

/* Later seeks read shuffled layers by this replicate's draws. */
void kz_offspring_draw_years(kz_yearly_offspring *self, int replicate);

/* Goes to the year of update `step`, and gives R. It reads no file. */
bool kz_offspring_seek(kz_yearly_offspring *self, int step, kz_quantity_in_step *offspring,
                       kz_error *error);

/* The map of that R, rows x cols, which follows from its map_version. The caller frees it. */
float *kz_offspring_map(kz_yearly_offspring *self, kz_error *error);

/* Refuses what a run would: a population whose R has no bound in some year and cell. */
bool kz_check_offspring(const kz_scenario *scenario, const kz_world *world, kz_error *error);
