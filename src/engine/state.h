/* All that a run keeps for each cell, tile and step: one table, from which follow allocation, the
 * memory estimate, resets, copies and checkpoints. */
#pragma once

#include "dispersal/plan.h"
#include "engine/arena.h"
#include "engine/run_types.h"
#include "engine/series.h"

typedef enum {
    KZ_STATE_COUNTS,                                     /* plus the stage */
    KZ_STATE_INCOMING = KZ_STATE_COUNTS + KZ_MAX_STAGES, /* plus the stage */
    KZ_STATE_NEXT_COUNTS = KZ_STATE_INCOMING + KZ_MAX_STAGES,
    KZ_STATE_ABUNDANCE,
    KZ_STATE_ARRIVAL,
    KZ_STATE_HOSTS_KILLED,
    KZ_STATE_HOSTS,
    KZ_STATE_OUTPUT,
    KZ_STATE_PRESSURE,
    KZ_STATE_COHORT_COUNTS, /* these four plus the stage */
    KZ_STATE_COHORT_CLOCKS = KZ_STATE_COHORT_COUNTS + KZ_MAX_STAGES,
    KZ_STATE_COHORT_STAMPS = KZ_STATE_COHORT_CLOCKS + KZ_MAX_STAGES,
    KZ_STATE_FECUNDITY = KZ_STATE_COHORT_STAMPS + KZ_MAX_STAGES,
    KZ_STATE_ESTABLISHMENT = KZ_STATE_FECUNDITY + KZ_MAX_STAGES,
    KZ_STATE_CROWD,
    KZ_STATE_DENSITY,
    KZ_STATE_HAZARDS,   /* a map for each attack on the population */
    KZ_STATE_OFFSPRING, /* of its own attacks */
    KZ_STATE_SITES,
    KZ_STATE_TOSSES,
    KZ_STATE_LANDED,
    KZ_STATE_XORWOW,
    KZ_STATE_LIVE,
    KZ_STATE_NEXT_LIVE,
    KZ_STATE_LANDED_TILES,
    KZ_STATE_PRESSURE_TILES,
    KZ_STATE_RECORDS,
    KZ_STATE_FOUND,
    KZ_STATE_ACCOUNTS,
    KZ_STATE_SPENT,
    KZ_STATE_DETECTION_TILES,
    KZ_STATE_BACKLOG, /* plus the treatment's place among those that respond */
    KZ_STATE_PROTECTION = KZ_STATE_BACKLOG + KZ_MAX_RESPONSES,
    KZ_STATE_PROTECTED_PARTS,
    KZ_STATE_UNAVAILABLE_HOSTS,
    KZ_STATE_SCALED_CELLS, /* two maps for each treatment that scales */
    KZ_STATE_SCALED_ESTABLISHMENT,
    KZ_STATE_DISPERSAL_FACTORS,
    KZ_STATE_MANAGEMENT_SCRATCH,
    KZ_STATE_FIELDS,
} kz_state_name;

typedef struct {
    size_t bytes; /* 0 if the scenario has no use for it */
    kz_plane plane;
} kz_state_field;

typedef struct {
    kz_shape shape;
    bool fused; /* one pass does the whole update */
    bool capacity_changes;
    int parent_stage; /* the only one whose counts decide the output; else -1 */
    size_t record_bytes;
    kz_state_field fields[KZ_STATE_FIELDS];
} kz_state;

/* Sizes and types of the population's fields, with no memory yet. Without a world, counts are taken
 * to be narrow. */
kz_state kz_state_layout(const kz_scenario *scenario, const kz_population *population,
                         const kz_grid *grid, const kz_world *world, kz_run_options options,
                         const kz_plan *dispersal);

/* The type for counts up to `most`, or else the widest. */
kz_type kz_narrowest_for(uint64_t most);

/* The type for a population's capacity. `world` may be NULL. */
kz_type kz_capacity_type(const kz_scenario *scenario, const kz_population *population,
                         const kz_world *world);

/* Whether no cell ever has more than one host. */
static inline bool kz_has_lone_hosts(const kz_population *population, const kz_world *world) {
    return world && world->capacities[population->index].most <= 1 &&
           !population->capacity.modifiers;
}

void kz_state_want_map(kz_state *state, int name, kz_type type);

/* So many, one after another. */
void kz_state_want_maps(kz_state *state, int name, kz_type type, size_t count);

size_t kz_state_bytes(const kz_state *state);
bool kz_state_allocate(kz_state *state, kz_arena *arena, kz_error *error);

/* In place of allocating. False unless both have the same fields. */
bool kz_state_take_memory(kz_state *state, const kz_state *from);

kz_plane kz_state_plane(const kz_state *state, int name);

/* The field with the analysed stages together. */
kz_state_name kz_abundance_field(const kz_state *state);

void *kz_state_memory(const kz_state *state, int name);
void kz_state_swap(kz_state *state, kz_state_name one, kz_state_name other);
void kz_state_clear(kz_state *state, kz_backend *backend, kz_state_name name);

/* In the back end's memory. */
kz_step_record *kz_state_record(const kz_state *state, int step);

/* Zeroes the fields that a replicate starts at 0. */
void kz_state_reset(kz_state *state, kz_backend *backend);

/* The fields that a copy or a checkpoint must keep, as blocks of memory or by name. The others are
 * rebuilt from them. */
int kz_state_blocks(const kz_state *state, kz_run_block *blocks);
bool kz_state_each_field(const kz_state *state, const kz_scenario *scenario,
                         const kz_population *population, const kz_world *world, int step,
                         kz_field_visitor visitor);
