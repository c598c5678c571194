/* One plain stage takes the fused update; any other population takes a few passes. */
#include "engine/update.h"

#include "engine/dispersal/movement.h"
#include "engine/dispersal/propagules.h"
#include "engine/ecology/delays.h"
#include "engine/ecology/host_kinds.h"
#include "engine/ecology/responses.h"
#include "engine/introductions.h"
#include "engine/management/protection.h"
#include "engine/management/treatments.h"
#include "engine/passes.h"

kz_sums *kz_sums_of(const kz_run *run) {
    kz_step_record *record = kz_state_record(&run->top->state, run->step);
    int index = run->population->index;
    return index ? &record->subtotals[kz_listed_stages(run->scenario) + index - 1] : &record->sums;
}

static kz_update_rule fused_rule(const kz_run *run) {
    if (run->pass.population.competition != KZ_FOR_SITES)
        return KZ_UPDATE_UNLIMITED;
    return kz_has_lone_hosts(run->population, run->world) ? KZ_UPDATE_OCCUPANCY
                                                          : KZ_UPDATE_ABUNDANCE;
}

/* Whether no pass changes the counts after the fused update, which can then sum them as it goes. */
static bool ends_with_fused_update(const kz_run *run) {
    const kz_run *top = run->top;
    bool is_kind = run->population->is_host_kind;
    return run->population->competition != KZ_COMPETITION_CEILING &&
           !kz_introductions_are_due(is_kind ? top : run) && !kz_treatments_are_due(top) &&
           !(is_kind && (kz_state_memory(&top->state, KZ_STATE_LANDED) ||
                         !kz_is_certain(top->pass.population.habitat.cell_survival)));
}

/* `shared` is the pressure on a kind of host, or NULL. */
static bool update_fused(kz_run *run, const float *shared, kz_error *error) {
    kz_state *state = &run->state;
    kz_population_state *population = &run->pass.population;
    kz_stage_state *stage = &population->stages[0];
    run->summed = ends_with_fused_update(run);
    kz_update update = {
        .rule = fused_rule(run),
        .shape = state->shape,
        .random = population->random,
        .stencil.empty = true,
        .parents = {.counts = stage->counts,
                    .fecundity = stage->rates.fecundity,
                    .allee = (float)run->population->allee},
        .added = {shared, shared ? run->top->pass.population.live : NULL},
        .after = kz_state_plane(state, KZ_STATE_NEXT_COUNTS),
        .rates = stage->rates,
        .competition = run->population->crowds_at_source ? KZ_FREELY : population->competition,
        .landed = kz_state_memory(state, KZ_STATE_LANDED),
        .landed_tiles = kz_state_memory(state, KZ_STATE_LANDED_TILES),
        .live_before = population->live,
        .live_after = kz_state_memory(state, KZ_STATE_NEXT_LIVE),
        .sums = run->summed ? kz_sums_of(run) : NULL,
        .arrival = kz_state_plane(state, KZ_STATE_ARRIVAL),
        .alarms = population->alarms,
    };
    if (!shared && kz_is_breeding(population) && !kz_send_propagules(run, &update, error))
        return false;
    kz_fill_update_rates(run, &update);
    kz_apply_protection(run);
    update.habitat = population->habitat;
    run->backend->update(run->backend, &update);
    kz_state_swap(state, KZ_STATE_COUNTS, KZ_STATE_NEXT_COUNTS);
    kz_state_swap(state, KZ_STATE_LIVE, KZ_STATE_NEXT_LIVE);
    stage->counts = update.after;
    population->live = update.live_after;
    return true;
}

static void apply_life_cycle(kz_run *run, kz_pass_kind kind, const kz_life_cycle *cycle) {
    run->pass.with.life_cycle = *cycle;
    kz_run_pass(run, kind, true);
}

/* Where one stage alone breeds, dispersal reads its counts, and else a map that a pass fills. */
static kz_parents find_parents(kz_run *run, const kz_life_cycle *cycle) {
    if (cycle->output) {
        apply_life_cycle(run, KZ_PASS_PRODUCE, cycle);
        return (kz_parents){.output = cycle->output};
    }
    const kz_stage_state *stage = &run->pass.population.stages[run->state.parent_stage];
    return (kz_parents){
        .counts = stage->counts, .fecundity = stage->rates.fecundity, .allee = cycle->allee};
}

static bool produce_and_disperse(kz_run *run, kz_life_cycle *cycle, kz_error *error) {
    if (run->population->dispersal.count > 0)
        return kz_disperse(run, find_parents(run, cycle), error);
    /* Cohorts age, and so die, before the pass that would otherwise count the parents. */
    cycle->stays_home = !run->population->has_delays;
    if (!cycle->stays_home)
        apply_life_cycle(run, KZ_PASS_PRODUCE,
                         &(kz_life_cycle){.output = cycle->pressure, .allee = cycle->allee});
    return true;
}

/* Protected hosts are closed to propagules alone, so movers then settle first. */
static void settle_apart(kz_run *run, kz_life_cycle cycle) {
    kz_habitat *habitat = &run->pass.population.habitat;
    kz_field cell_survival = habitat->cell_survival;
    habitat->cell_survival = kz_field_of(1, NULL);
    cycle.breeds = false;
    kz_follow_protection(run, KZ_BEFORE_MOVERS);
    apply_life_cycle(run, KZ_PASS_RECRUIT, &cycle);
    habitat->cell_survival = cell_survival;
}

static void admit(kz_run *run, kz_admission admission) {
    run->pass.with.admission = admission;
    if (admission.waiting)
        kz_run_pass(run, KZ_PASS_ADMIT, true);
}

/* Rules 3 and 4. The offspring of attacks then join, and so take part in movement: a parasitoid
 * that lives for one step could otherwise never leave its cell. */
static void develop(kz_run *run, const kz_life_cycle *cycle) {
    const kz_population *population = run->population;
    kz_admission offspring = {kz_state_memory(&run->state, KZ_STATE_OFFSPRING), 0,
                              kz_field_of(1, NULL)};
    bool only_survives = population->stage_count == 1 && !cycle->breeds &&
                         !population->has_delays && !population->stages[0].kills_host;
    if (offspring.waiting && only_survives)
        offspring.survival = run->pass.population.stages[0].rates.survival;
    else
        apply_life_cycle(
            run, population->has_delays ? KZ_PASS_DEVELOP_WITH_DELAYS : KZ_PASS_DEVELOP, cycle);
    admit(run, offspring);
}

/* Rules 6 and 7, and the end of rule 5. Where movers are all that comes and none can be refused, a
 * lighter pass does. */
static void settle_and_recruit(kz_run *run, const kz_life_cycle *cycle, bool cells_fail) {
    const kz_population_state *population = &run->pass.population;
    if (cycle->breeds || cells_fail || (run->movement && population->competition == KZ_FOR_SITES)) {
        apply_life_cycle(run, KZ_PASS_RECRUIT, cycle);
        return;
    }
    for (int stage = 0; stage < population->stage_count; stage++)
        admit(run, (kz_admission){population->stages[stage].incoming, stage, kz_field_of(1, NULL)});
}

static bool update_stages(kz_run *run, float *shared, kz_error *error) {
    const kz_state *state = &run->state;
    const kz_population_state *population = &run->pass.population;
    bool cells_fail = !kz_is_certain(population->habitat.cell_survival);
    bool beyond_births = run->movement || cells_fail;
    kz_life_cycle cycle = {
        .output = kz_state_memory(state, KZ_STATE_OUTPUT),
        .pressure = kz_state_memory(state, KZ_STATE_PRESSURE),
        .landed = kz_state_memory(state, KZ_STATE_LANDED),
        .allee = (float)run->population->allee,
        .recruiting_stages =
            beyond_births || kz_needs_room(population, 0) ? population->stage_count : 1,
        .breeds = shared || kz_is_breeding(population),
        .shares_pressure = shared,
    };
    if (shared)
        cycle.pressure = shared;
    if (cycle.breeds && !run->population->crowds_at_source) {
        cycle.crowding = run->crowding;
        cycle.counts_crowd = kz_is_crowd_counted_later(run->population);
    }
    if ((cycle.breeds && !shared && !produce_and_disperse(run, &cycle, error)) ||
        !kz_age_stages(run, &cycle, error))
        return false;
    develop(run, &cycle);
    if (!kz_move_stages(run, error))
        return false;
    /* Propagules and movers have made more tiles live. */
    kz_fill_live_rates(run);
    if (run->movement && kz_state_memory(state, KZ_STATE_UNAVAILABLE_HOSTS))
        settle_apart(run, cycle);
    kz_apply_protection(run);
    settle_and_recruit(run, &cycle, cells_fail);
    if (cells_fail)
        kz_note_emptied_cells(run);
    return true;
}

static bool update_part(kz_run *run, float *shared, kz_error *error) {
    return run->state.fused ? update_fused(run, shared, error) : update_stages(run, shared, error);
}

static bool update_host_kinds(kz_run *run, kz_error *error) {
    kz_parents parents = {.output = kz_produce_on_host_kinds(run)};
    if (run->population->dispersal.count > 0 && !kz_disperse(run, parents, error))
        return false;
    kz_begin_host_kinds(run);
    KZ_EACH_PART (kind, run) {
        if (!update_part(kind, kz_state_memory(&run->state, KZ_STATE_PRESSURE), error))
            return false;
        kz_land_jumps_on(kind);
    }
    kz_finish_host_kinds(run);
    return true;
}

bool kz_update_population(kz_run *run, kz_error *error) {
    if (!(run->population->host_kinds ? update_host_kinds(run, error)
                                      : update_part(run, NULL, error)))
        return false;
    KZ_EACH_PART (part, run)
        kz_lift_protection(part);
    if (run->population->competition == KZ_COMPETITION_CEILING) {
        kz_before_losses(run);
        kz_run_pass(run, KZ_PASS_THIN, true);
    }
    return true;
}
