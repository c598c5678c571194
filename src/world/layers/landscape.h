/* The world as one step sees it: quantities with their seasons and their layers' dates. */
#pragma once

#include "world/layers/layer_stream.h"

typedef struct kz_landscape kz_landscape;

/* A quantity in the current step is `number` times its map. */
typedef struct {
    double number;
    bool has_map;
    uint64_t map_version; /* differs whenever the map does; `number` has no part in it */
} kz_quantity_in_step;

/* Starts at step 0. The scenario and the world must outlive it. */
kz_landscape *kz_landscape_open(const kz_scenario *scenario, const kz_world *world,
                                kz_error *error);

/* The same with the maps of observations too, which no run needs. `inspector` may be NULL. */
kz_landscape *kz_landscape_open_all(const kz_scenario *scenario, const kz_world *world,
                                    const kz_band_inspector *inspector, kz_error *error);

/* The same for these uses alone, which need last only for this call. It reads no file yet. */
kz_landscape *kz_landscape_open_some(const kz_scenario *scenario, const kz_world *world,
                                     const kz_use *uses, int count, kz_error *error);
void kz_landscape_close(kz_landscape *landscape);

/* Goes to what update `step` reads; step 0 reads what update 1 does. Any order is allowed, and it
 * costs next to nothing when no layer changes. */
bool kz_landscape_seek(kz_landscape *landscape, int step, kz_error *error);

/* Goes there for kz_landscape_read alone, and so reads no file. */
bool kz_landscape_peek(kz_landscape *landscape, int step, kz_error *error);

/* Later seeks read shuffled layers by this replicate's draws, or else by one `shift` (timeline.h)
 * in all steps, which is 0 at first. */
void kz_landscape_draw_years(kz_landscape *landscape, int replicate);
void kz_landscape_shift_years(kz_landscape *landscape, int shift);

/* The same for steps in which every quantity is the same, and never 0. It reads no file. */
bool kz_landscape_key(kz_landscape *landscape, int step, uint64_t *key, kz_error *error);

kz_quantity_in_step kz_landscape_read(const kz_landscape *landscape, const kz_quantity *quantity);

/* Whether it is out of season in the current step. */
bool kz_landscape_is_idle(const kz_landscape *landscape, const kz_modifier *modifier);

/* Rows of the quantity's map, `cols` to a row. Missing data is 0, and so are outside cells, except
 * in a permeability: jumps cross the sea. */
void kz_landscape_map(const kz_landscape *landscape, const kz_quantity *quantity, int first_row,
                      int rows, float *map);

/* Whether there are outside cells, and the quantity's map has 0 in them. */
bool kz_landscape_is_zero_outside(const kz_landscape *landscape, const kz_quantity *quantity);

/* The quantity itself, `number` included and capacity not yet rounded, in a run of cells. */
void kz_landscape_values(const kz_landscape *landscape, const kz_quantity *quantity,
                         size_t first_cell, size_t count, double *values);

/* The quantity's terms in the current step, and the map of each, which may be coarse and is valid
 * until the next seek. */
kz_step_product kz_landscape_terms(const kz_landscape *landscape, const kz_quantity *quantity,
                                   const float *maps[KZ_MAX_FACTORS]);

/* Capacity in whole individuals. Without a map it is `number`; with one, `number` is 1 and the
 * map_version also follows the scenario's numbers. */
kz_quantity_in_step kz_landscape_capacity(const kz_landscape *landscape,
                                          const kz_quantity *capacity);
void kz_landscape_capacity_map(const kz_landscape *landscape, const kz_quantity *capacity,
                               int first_row, int rows, uint32_t *map);

/* The map_version of a quantity with these terms. */
uint64_t kz_map_version(const kz_step_product *step);

/* Whether the world has coarse cells, and in this step the quantity has one value in each. */
bool kz_landscape_is_coarse(const kz_landscape *landscape, const kz_quantity *quantity);

/* For such a quantity: its values in a run of coarse cells; and its map in all of them, as floats,
 * or for the capacity as whole individuals. */
void kz_landscape_coarse_values(const kz_landscape *landscape, const kz_quantity *quantity,
                                size_t first, size_t count, double *values);
void kz_landscape_coarse_map(const kz_landscape *landscape, const kz_quantity *quantity, void *map);
