#include "engine/state.h"

#include "base/text.h"
#include "scenario/management.h"
#include "scenario/quantity.h"
#include "world/changes.h"

_Static_assert((int)KZ_MAX_STAGES == (int)KZ_STAGE_SLOTS, "the passes hold every stage");
_Static_assert((KZ_STATE_FIELDS - 2 * KZ_MAX_STAGES) * KZ_MAX_POPULATIONS <= KZ_MAX_RUN_BLOCKS,
               "any field may be a block, but for those of movers and of fecundity");

/* How a checkpoint holds a field. */
typedef enum {
    NOT_STORED,
    AS_MAPS,
    AS_OPTIONAL_MAPS,
    AS_BYTES,
    AS_DOUBLES,
    AS_RECORDS,
    AS_ACCOUNTS
} storage;

typedef struct {
    kz_state_name first;
    int count; /* above 1, a stored name ends in the field's place among them */
    bool zeroed_by_reset;
    storage stored;
    const char
        *name; /* in checkpoints, so it never changes; series.c names the records and accounts */
} field_rule;

/* The fields that carry anything from one step to the next. The passes rebuild the others. */
static const field_rule RULES[] = {
    {KZ_STATE_COUNTS, KZ_MAX_STAGES, false, AS_MAPS, "counts"},
    {KZ_STATE_ARRIVAL, 1, false, AS_MAPS, "arrival"},
    {KZ_STATE_HOSTS_KILLED, 1, true, AS_MAPS, "hosts_killed"},
    {KZ_STATE_COHORT_COUNTS, KZ_MAX_STAGES, false, AS_MAPS, "cohorts/counts"},
    {KZ_STATE_COHORT_CLOCKS, KZ_MAX_STAGES, true, AS_MAPS, "cohorts/clocks"},
    {KZ_STATE_COHORT_STAMPS, KZ_MAX_STAGES, false, AS_MAPS, "cohorts/stamps"},
    {KZ_STATE_XORWOW, 1, false, AS_MAPS, "xorwow"},
    {KZ_STATE_LIVE, 1, true, NOT_STORED, NULL},
    {KZ_STATE_NEXT_LIVE, 1, true, NOT_STORED, NULL},
    {KZ_STATE_RECORDS, 1, true, AS_RECORDS, NULL},
    {KZ_STATE_FOUND, 1, false, AS_MAPS, "management/found"},
    {KZ_STATE_ACCOUNTS, 1, true, AS_ACCOUNTS, NULL},
    {KZ_STATE_SPENT, 1, true, AS_DOUBLES, "management/spent"},
    {KZ_STATE_DETECTION_TILES, 1, true, AS_BYTES, "management/detection_tiles"},
    {KZ_STATE_BACKLOG, KZ_MAX_RESPONSES, true, AS_MAPS, "management/backlog"},
    {KZ_STATE_PROTECTION, 1, true, AS_MAPS, "management/protected_until"},
    {KZ_STATE_PROTECTED_PARTS, 1, true, AS_OPTIONAL_MAPS, "management/protected_parts"},
    {KZ_STATE_SCALED_CELLS, 1, true, AS_MAPS, "management/scaled_cells"},
};

enum { RULE_COUNT = sizeof RULES / sizeof *RULES };

kz_type kz_narrowest_for(uint64_t most) {
    if (most < UINT8_MAX)
        return KZ_UINT8;
    return most < UINT16_MAX ? KZ_UINT16 : KZ_UINT32;
}

/* No bound is known for a capacity that is drawn. */
kz_type kz_capacity_type(const kz_scenario *scenario, const kz_population *population,
                         const kz_world *world) {
    for (int kind = 0; kind <= population->host_kinds; kind++)
        if (kz_population_at(scenario, population->index + kind)->capacity.modifiers)
            return KZ_UINT32;
    return kz_narrowest_for(world ? world->capacities[population->index].most : 1);
}

void kz_state_want_maps(kz_state *state, int name, kz_type type, size_t count) {
    state->fields[name] =
        (kz_state_field){count * kz_padded_cells(&state->shape) * kz_type_size(type), {NULL, type}};
}

void kz_state_want_map(kz_state *state, int name, kz_type type) {
    kz_state_want_maps(state, name, type, 1);
}

/* The stage from whose counts alone a cell's output follows, or -1. */
static int parent_stage(const kz_scenario *scenario, const kz_population *population) {
    if (population->allee > 0)
        return population->stage_count == 1 && population->stages[0].uses_capacity ? 0 : -1;
    int parent = 0;
    int breeding = 0;
    for (int stage = 0; stage < population->stage_count; stage++)
        if (!kz_is_written_zero(&population->stages[stage].fecundity, scenario)) {
            parent = stage;
            breeding++;
        }
    return breeding <= 1 ? parent : -1;
}

/* The fused update crowds recruits by the very count and rates with which it starts. */
static bool can_fuse_crowding(const kz_scenario *scenario, const kz_population *population) {
    const kz_management *plan = scenario->management;
    return kz_is_crowded_by_step(population) && !population->acted_on &&
           !population->responds_to_density &&
           !(plan && (plan->protects_parts || plan->scaling_count));
}

/* Protected hosts are counted between the deaths and the recruits. */
static bool frees_protected_hosts(const kz_scenario *scenario, const kz_population *population) {
    const kz_management *plan = scenario->management;
    const kz_quantity *survival = &population->stages[0].survival;
    bool may_die = survival->modifiers || kz_has_layer(survival);
    for (int i = 0; i < survival->factor_count; i++)
        may_die |= survival->factors[i].number != 1;
    return may_die && plan && plan->protects_parts &&
           population->competition == KZ_COMPETITION_SITES;
}

static bool can_be_fused(const kz_scenario *scenario, const kz_population *population) {
    const kz_stage *first = &population->stages[0];
    return population->stage_count == 1 && first->movement.count == 0 && !first->kills_host &&
           first->uses_capacity && !population->has_delays && !population->gains_by_attack &&
           !population->host_kinds && !frees_protected_hosts(scenario, population) &&
           (!kz_is_crowded(population) || population->crowds_at_source ||
            can_fuse_crowding(scenario, population));
}

static void want_counts(kz_state *state, const kz_population *population, kz_type hosts) {
    kz_type together = hosts;
    for (int index = 0; index < population->stage_count; index++) {
        const kz_stage *stage = &population->stages[index];
        bool bounded = population->competition == KZ_COMPETITION_SITES && stage->uses_capacity;
        kz_state_want_map(state, KZ_STATE_COUNTS + index, bounded ? hosts : KZ_UINT32);
        if (stage->analysed && !bounded)
            together = KZ_UINT32;
        if (stage->movement.count > 0 && !population->host_kinds)
            kz_state_want_map(state, KZ_STATE_INCOMING + index, KZ_UINT32);
    }
    if (state->fused) {
        kz_state_want_map(state, KZ_STATE_NEXT_COUNTS, state->fields[KZ_STATE_COUNTS].plane.type);
        return;
    }
    kz_state_want_map(state, KZ_STATE_ABUNDANCE, together);
    if (population->dispersal.count > 0 && (state->parent_stage < 0 || population->host_kinds))
        kz_state_want_map(state, KZ_STATE_OUTPUT, KZ_FLOAT32);
    if (!population->is_host_kind)
        kz_state_want_map(state, KZ_STATE_PRESSURE, KZ_FLOAT32);
}

static bool loses_hosts(const kz_scenario *scenario, const kz_population *population) {
    const kz_management *plan = scenario->management;
    bool loses = false;
    for (int i = 0; i < population->stage_count; i++)
        loses |= population->stages[i].kills_host;
    for (int i = 0; plan && i < plan->treatment_count; i++)
        loses |= plan->treatments[i].removes_hosts &&
                 kz_is_targeted(plan->treatments[i].target, population);
    return loses;
}

static void want_hosts(kz_state *state, const kz_scenario *scenario,
                       const kz_population *population, const kz_world *world, kz_type hosts) {
    bool loses = loses_hosts(scenario, population);
    for (int kind = 0; kind <= population->host_kinds; kind++)
        state->capacity_changes |= kz_changes_with_time(
            &kz_population_at(scenario, population->index + kind)->capacity, world);
    if (loses && !population->host_kinds)
        kz_state_want_map(state, KZ_STATE_HOSTS_KILLED, hosts);
    bool is_summed = population->host_kinds && population->responds_to_density;
    if (loses || state->capacity_changes || is_summed || population->is_host_kind)
        kz_state_want_map(state, KZ_STATE_HOSTS, hosts);
}

kz_state kz_state_layout(const kz_scenario *scenario, const kz_population *population,
                         const kz_grid *grid, const kz_world *world, kz_run_options options,
                         const kz_plan *dispersal) {
    kz_state state = {
        .shape = kz_shape_of(grid->rows, grid->cols, scenario->grid.wrap),
        .fused = can_be_fused(scenario, population) && !dispersal->in_portions,
        .parent_stage = parent_stage(scenario, population),
        .record_bytes = kz_record_bytes(scenario),
    };
    kz_type hosts = kz_capacity_type(scenario, population, world);
    want_counts(&state, population, hosts);
    want_hosts(&state, scenario, population, world, hosts);
    /* Each sample of a fitted model has a plan of its own. */
    bool may_transform = dispersal->blocking.side || dispersal->changes || (world && world->fitted);
    bool jumps = dispersal->jump_count > 0 || may_transform;
    if (may_transform || dispersal->own_count > 0)
        kz_state_want_map(&state, KZ_STATE_PRESSURE, KZ_FLOAT32);
    if (jumps)
        kz_state_want_map(&state, KZ_STATE_LANDED, KZ_UINT32);
    size_t tiles = (size_t)kz_tile_count(&state.shape);
    state.fields[KZ_STATE_LIVE].bytes = tiles;
    state.fields[KZ_STATE_NEXT_LIVE].bytes = tiles;
    state.fields[KZ_STATE_LANDED_TILES].bytes = jumps && state.fused ? tiles : 0;
    state.fields[KZ_STATE_PRESSURE_TILES].bytes =
        dispersal->own_count > 0 || dispersal->changes ? tiles : 0;
    if (population->index > 0)
        return state;
    if (options.maps)
        kz_state_want_map(&state, KZ_STATE_ARRIVAL,
                          scenario->steps <= INT16_MAX ? KZ_INT16 : KZ_INT32);
    if (scenario->xorwow)
        kz_state_want_maps(&state, KZ_STATE_XORWOW, KZ_UINT32, KZ_XORWOW_WORDS);
    state.fields[KZ_STATE_RECORDS].bytes = ((size_t)scenario->steps + 1) * state.record_bytes;
    return state;
}

size_t kz_state_bytes(const kz_state *state) {
    size_t bytes = 0;
    for (int name = 0; name < KZ_STATE_FIELDS; name++)
        bytes += state->fields[name].bytes;
    return bytes;
}

bool kz_state_allocate(kz_state *state, kz_arena *arena, kz_error *error) {
    for (int name = 0; name < KZ_STATE_FIELDS; name++) {
        kz_state_field *field = &state->fields[name];
        if (field->bytes && !(field->plane.cells = kz_arena_allocate(arena, field->bytes, error)))
            return false;
    }
    return true;
}

bool kz_state_take_memory(kz_state *state, const kz_state *from) {
    for (int name = 0; name < KZ_STATE_FIELDS; name++)
        if (state->fields[name].bytes != from->fields[name].bytes ||
            state->fields[name].plane.type != from->fields[name].plane.type)
            return false;
    memcpy(state->fields, from->fields, sizeof state->fields);
    return true;
}

kz_plane kz_state_plane(const kz_state *state, int name) {
    return state->fields[name].plane;
}

kz_state_name kz_abundance_field(const kz_state *state) {
    return state->fused ? KZ_STATE_COUNTS : KZ_STATE_ABUNDANCE;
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

void kz_state_reset(kz_state *state, kz_backend *backend) {
    for (const field_rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        for (int i = 0; rule->zeroed_by_reset && i < rule->count; i++)
            kz_state_clear(state, backend, rule->first + i);
}

int kz_state_blocks(const kz_state *state, kz_run_block *blocks) {
    int count = 0;
    for (const field_rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        for (int i = 0; rule->stored != NOT_STORED && i < rule->count; i++) {
            const kz_state_field *field = &state->fields[rule->first + i];
            if (field->bytes)
                blocks[count++] = (kz_run_block){field->plane.cells, field->bytes};
        }
    return count;
}

static bool visit_array(const kz_state *state, const kz_population *population,
                        const field_rule *rule, int index, kz_field_visitor visitor) {
    const kz_state_field *field = &state->fields[rule->first + index];
    kz_stored_field list = {.memory = field->plane.cells, .rows = 1, .pitch = field->bytes};
    if (population->name)
        kz_append(list.name, sizeof list.name, "populations/%s/", population->name);
    kz_append(list.name, sizeof list.name, "%s", rule->name);
    if (rule->count > 1)
        kz_append(list.name, sizeof list.name, "/%d", index);
    if (rule->stored == AS_MAPS || rule->stored == AS_OPTIONAL_MAPS) {
        kz_stored_field maps = kz_stored_maps(list.name, kz_number_type_of(field->plane.type),
                                              &state->shape, field->plane.cells, field->bytes);
        maps.optional = rule->stored == AS_OPTIONAL_MAPS;
        return visitor.visit(visitor.self, &maps);
    }
    list.type = rule->stored == AS_DOUBLES ? (kz_number_type){'f', 8} : (kz_number_type){'u', 1};
    list.cols = field->bytes / list.type.size;
    return visitor.visit(visitor.self, &list);
}

bool kz_state_each_field(const kz_state *state, const kz_scenario *scenario,
                         const kz_population *population, const kz_world *world, int step,
                         kz_field_visitor visitor) {
    bool ok = true;
    for (const field_rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        for (int i = 0; ok && rule->stored != NOT_STORED && i < rule->count; i++) {
            void *memory = state->fields[rule->first + i].plane.cells;
            if (!memory)
                continue;
            if (rule->stored == AS_RECORDS)
                ok = kz_visit_records(visitor, scenario, memory, step);
            else if (rule->stored == AS_ACCOUNTS)
                ok = kz_visit_accounts(visitor, scenario, world, memory, step);
            else
                ok = visit_array(state, population, rule, i, visitor);
        }
    return ok;
}
