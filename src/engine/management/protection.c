#include "engine/management/protection.h"

#include "engine/passes.h"

static bool takes_hosts(const kz_population *population) {
    return population->competition == KZ_COMPETITION_SITES && population->stages[0].uses_capacity;
}

static bool protects_part(const kz_treatment *treatment, const kz_population *population,
                          const kz_world *world) {
    return treatment->protects_part && kz_is_targeted(treatment->target, population) &&
           !(takes_hosts(population) && kz_has_lone_hosts(population, world));
}

/* Of the treatments before `end`. */
static size_t count_parts(const kz_scenario *scenario, const kz_population *population,
                          const kz_world *world, const kz_treatment *end) {
    size_t count = 0;
    for (const kz_treatment *at = scenario->management->treatments; at < end; at++)
        count += protects_part(at, population, world);
    return count;
}

void kz_want_protection(kz_state *state, const kz_scenario *scenario,
                        const kz_population *population, const kz_world *world) {
    const kz_management *plan = scenario->management;
    bool is_protected = false;
    for (int i = 0; plan && !population->host_kinds && i < plan->treatment_count; i++)
        is_protected |= plan->treatments[i].protect_steps > 0 &&
                        kz_is_targeted(plan->treatments[i].target, population);
    if (!is_protected)
        return;
    size_t parts =
        count_parts(scenario, population, world, plan->treatments + plan->treatment_count);
    kz_state_want_map(state, KZ_STATE_PROTECTION, KZ_UINT32);
    kz_state_want_map(state, KZ_STATE_ESTABLISHMENT, KZ_FLOAT32);
    if (parts)
        kz_state_want_maps(state, KZ_STATE_PROTECTED_PARTS, KZ_UINT32,
                           parts * KZ_PART_MAPS + KZ_PART_UNTIL);
    if (parts && takes_hosts(population))
        kz_state_want_map(state, KZ_STATE_UNAVAILABLE_HOSTS, KZ_UINT32);
}

kz_protected_parts kz_protected_parts_of(const kz_run *run) {
    const kz_management *plan = run->scenario->management;
    const kz_treatment *end = plan->treatments + plan->treatment_count;
    return (kz_protected_parts){kz_state_memory(&run->state, KZ_STATE_PROTECTED_PARTS),
                                (int)count_parts(run->scenario, run->population, run->world, end)};
}

int kz_protected_part(const kz_run *run, const kz_treatment *treatment) {
    if (!protects_part(treatment, run->population, run->world))
        return -1;
    return (int)count_parts(run->scenario, run->population, run->world, treatment);
}

static void protect_parts(kz_run *run, kz_protection protection, uint32_t moment) {
    kz_random random = run->pass.population.random;
    run->pass.population.random = kz_random_of_draw(&random, moment << 8);
    run->pass.with.protection = protection;
    run->pass.with.protection.parts = kz_protected_parts_of(run);
    kz_run_pass(run, KZ_PASS_PROTECT_PARTS, false);
    run->pass.population.random = random;
}

void kz_follow_protection(kz_run *run, uint32_t moment) {
    if (kz_state_memory(&run->state, KZ_STATE_UNAVAILABLE_HOSTS))
        protect_parts(run, (kz_protection){.recruited = moment == KZ_AFTER_RECRUITS}, moment);
}

void kz_apply_protection(kz_run *run) {
    kz_population_state *population = &run->pass.population;
    kz_protection protection = {kz_state_memory(&run->state, KZ_STATE_ESTABLISHMENT),
                                kz_state_memory(&run->state, KZ_STATE_UNAVAILABLE_HOSTS),
                                .whole = kz_state_plane(&run->state, KZ_STATE_PROTECTION)};
    if (!protection.whole.cells)
        return;
    run->pass.with.protection = protection;
    kz_run_pass(run, KZ_PASS_PROTECT_WHOLE_CELLS, false);
    if (kz_state_memory(&run->state, KZ_STATE_PROTECTED_PARTS))
        protect_parts(run, protection, KZ_BEFORE_RECRUITS);
    population->habitat.establishment = kz_field_of(1, protection.establishment);
    if (protection.unavailable)
        population->habitat.hosts_killed = (kz_plane){protection.unavailable, KZ_UINT32};
}

void kz_lift_protection(kz_run *run) {
    run->pass.population.habitat.hosts_killed = kz_state_plane(&run->state, KZ_STATE_HOSTS_KILLED);
    kz_follow_protection(run, KZ_AFTER_RECRUITS);
}
