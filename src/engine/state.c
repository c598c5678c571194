#include "engine/state.h"

#include "engine/fields.h"
#include "scenario/quantity.h"

_Static_assert((int)KZ_MAX_STAGES == (int)KZ_STAGE_SLOTS, "the passes hold every stage");

kz_type kz_narrowest_for(uint64_t most) {
    if (most < UINT8_MAX)
        return KZ_UINT8;
    return most < UINT16_MAX ? KZ_UINT16 : KZ_UINT32;
}

static bool changes(const kz_quantity *quantity, const kz_world *world) {
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        if (factor->idle_months ||
            (world && factor->layer != KZ_NO_LAYER && world->layers[factor->layer].timeline))
            return true;
    }
    return false;
}

void kz_state_want_map(kz_state *state, int name, kz_type type, kz_lasting lasting) {
    state->fields[name] = (kz_state_field){
        kz_padded_cells(&state->shape) * kz_type_size(type), {NULL, type}, lasting};
}

static void want_counts(kz_state *state, const kz_population *population, kz_type hosts) {
    kz_type together = hosts;
    for (int index = 0; index < population->stage_count; index++) {
        const kz_stage *stage = &population->stages[index];
        bool bounded = population->competition == KZ_COMPETITION_SITES && stage->uses_capacity;
        kz_state_want_map(state, KZ_STATE_COUNTS + index, bounded ? hosts : KZ_UINT32, KZ_CARRIED);
        if (stage->analysed && !bounded)
            together = KZ_UINT32;
        if (stage->movement.count > 0)
            kz_state_want_map(state, KZ_STATE_INCOMING + index, KZ_UINT32, KZ_REBUILT);
        if (stage->kills_host)
            kz_state_want_map(state, KZ_STATE_HOSTS_KILLED, hosts, KZ_CARRIED);
    }
    if (state->fused) {
        kz_state_want_map(state, KZ_STATE_NEXT_COUNTS, state->fields[KZ_STATE_COUNTS].plane.type,
                          KZ_REBUILT);
        return;
    }
    kz_state_want_map(state, KZ_STATE_ABUNDANCE, together, KZ_REBUILT);
    kz_state_want_map(state, KZ_STATE_OUTPUT, KZ_FLOAT32, KZ_REBUILT);
    kz_state_want_map(state, KZ_STATE_PRESSURE, KZ_FLOAT32, KZ_REBUILT);
    if (population->competition == KZ_COMPETITION_BEVERTON_HOLT ||
        population->competition == KZ_COMPETITION_RICKER)
        kz_state_want_map(state, KZ_STATE_START, KZ_UINT32, KZ_REBUILT);
}

kz_state kz_state_layout(const kz_scenario *scenario, const kz_grid *grid, const kz_world *world,
                         kz_run_options options, const kz_plan *dispersal) {
    const kz_population *population = &scenario->population;
    const kz_stage *first = &population->stages[0];
    kz_state state = {
        .shape = kz_shape_of(grid->rows, grid->cols, scenario->grid.wrap),
        .fused = population->stage_count == 1 && first->movement.count == 0 && !first->kills_host &&
                 first->uses_capacity,
        .capacity_changes = changes(&population->capacity, world),
        .listed_stages = first->name ? population->stage_count : 0,
    };
    kz_type hosts = kz_narrowest_for(world ? world->max_capacity : 1);
    want_counts(&state, population, hosts);
    kz_want_management(&state, scenario, world, options, hosts);
    if (options.maps)
        kz_state_want_map(&state, KZ_STATE_ARRIVAL,
                          scenario->steps <= INT16_MAX ? KZ_INT16 : KZ_INT32, KZ_CARRIED);
    if (kz_has_layer(&population->capacity))
        kz_state_want_map(&state, KZ_STATE_CAPACITY, hosts, KZ_REBUILT);
    if (state.fields[KZ_STATE_HOSTS_KILLED].bytes || state.capacity_changes)
        kz_state_want_map(&state, KZ_STATE_HOSTS, hosts, KZ_REBUILT);
    bool jumps = dispersal->jump_count > 0 || dispersal->blocking.side;
    if (dispersal->blocking.side)
        kz_state_want_map(&state, KZ_STATE_PRESSURE, KZ_FLOAT32, KZ_REBUILT);
    if (jumps)
        kz_state_want_map(&state, KZ_STATE_LANDED, KZ_UINT32, KZ_REBUILT);
    if (scenario->xorwow) {
        kz_state_want_map(&state, KZ_STATE_XORWOW, KZ_UINT32, KZ_CARRIED);
        state.fields[KZ_STATE_XORWOW].bytes *= KZ_XORWOW_WORDS;
    }
    size_t tiles = (size_t)kz_tile_count(&state.shape);
    state.fields[KZ_STATE_LIVE].bytes = tiles;
    state.fields[KZ_STATE_NEXT_LIVE].bytes = tiles;
    state.fields[KZ_STATE_LANDED_TILES].bytes = jumps && state.fused ? tiles : 0;
    state.record_bytes = sizeof(kz_step_record) + state.listed_stages * sizeof(kz_sums);
    state.fields[KZ_STATE_RECORDS] = (kz_state_field){
        .bytes = ((size_t)scenario->steps + 1) * state.record_bytes, .lasting = KZ_CARRIED};
    return state;
}

size_t kz_state_bytes(const kz_state *state) {
    size_t bytes = 0;
    for (int name = 0; name < KZ_STATE_FIELDS; name++)
        bytes += state->fields[name].bytes;
    return bytes;
}

bool kz_state_allocate(kz_state *state, kz_store *store, kz_error *error) {
    for (int name = 0; name < KZ_STATE_FIELDS; name++) {
        kz_state_field *field = &state->fields[name];
        if (field->bytes && !(field->plane.cells = kz_store_take(store, field->bytes, error)))
            return false;
    }
    return true;
}

kz_plane kz_state_plane(const kz_state *state, int name) {
    return state->fields[name].plane;
}

void *kz_state_memory(const kz_state *state, int name) {
    return state->fields[name].plane.cells;
}

void kz_state_swap(kz_state *state, kz_state_name one, kz_state_name other) {
    kz_plane plane = state->fields[one].plane;
    state->fields[one].plane = state->fields[other].plane;
    state->fields[other].plane = plane;
}

void kz_state_clear(kz_state *state, kz_backend *backend, kz_state_name name) {
    if (state->fields[name].bytes)
        backend->clear(backend, state->fields[name].plane.cells, state->fields[name].bytes);
}

kz_step_record *kz_state_record(const kz_state *state, int step) {
    return (kz_step_record *)((char *)kz_state_memory(state, KZ_STATE_RECORDS) +
                              (size_t)step * state->record_bytes);
}
