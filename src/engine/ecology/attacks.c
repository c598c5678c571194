#include "engine/ecology/attacks.h"

#include "engine/ecology/delays.h"
#include "engine/ecology/density.h"
#include "engine/ecology/host_kinds.h"
#include "engine/passes.h"

/* Among the first `count` interactions. */
static size_t attacks_on(const kz_scenario *scenario, int population, int count) {
    size_t attacks = 0;
    for (int i = 0; i < count; i++)
        attacks += scenario->interactions[i].kind == KZ_ATTACK &&
                   scenario->interactions[i].on == population;
    return attacks;
}

void kz_want_attacks(kz_state *state, const kz_scenario *scenario,
                     const kz_population *population) {
    kz_state_want_maps(state, KZ_STATE_HAZARDS, KZ_FLOAT32,
                       attacks_on(scenario, population->index, scenario->interaction_count));
    if (population->gains_by_attack)
        kz_state_want_map(state, KZ_STATE_OFFSPRING, KZ_UINT32);
}

static float *hazards_of(const kz_run *victims, int attack) {
    float *maps = kz_state_memory(&victims->state, KZ_STATE_HAZARDS);
    return maps + attacks_on(victims->scenario, victims->population->index, attack) *
                      kz_padded_cells(&victims->state.shape);
}

static void search(const kz_run *run, int attack) {
    const kz_interaction *entry = &run->scenario->interactions[attack];
    kz_run *victims = kz_run_of(run, entry->on);
    kz_field rate = kz_local_rate(victims, &entry->strength);
    kz_encounter *encounter = &victims->pass.with.encounter;
    *encounter = (kz_encounter){.rate.to = hazards_of(victims, attack),
                                .handling = (float)entry->handling,
                                .aggregation = (float)entry->aggregation};
    kz_list_stages(victims, entry->stages, rate, &encounter->own);
    kz_list_stages(kz_run_of(run, entry->by), entry->by_stages, rate, &encounter->others);
    kz_run_pass(victims, KZ_PASS_SEARCH_FOR_VICTIMS, true);
}

static void draw_deaths(kz_run *run, kz_deaths deaths) {
    kz_before_losses(run);
    run->pass.with.deaths = deaths;
    kz_run_pass(run, KZ_PASS_DEATHS, true);
}

static void kill_victims(const kz_run *run, int attack) {
    const kz_interaction *entry = &run->scenario->interactions[attack];
    kz_run *victims = kz_run_of(run, entry->on);
    uint32_t *born = kz_state_memory(&kz_run_of(run, entry->by)->state, KZ_STATE_OFFSPRING);
    KZ_EACH_PART (part, victims)
        draw_deaths(part, (kz_deaths){.stages = entry->stages,
                                      .cell_survival = kz_field_of(1, NULL),
                                      .hazards = hazards_of(victims, attack),
                                      .attack = attack,
                                      .offspring = (float)entry->offspring,
                                      .born = entry->offspring > 0 ? born : NULL});
}

static bool survive_first(kz_run *run, kz_error *error) {
    kz_field survival = kz_local_rate(run, &run->population->first_survival);
    if (!kz_quantity_maps_are_sound(run->quantities, error))
        return false;
    kz_field cell_survival = kz_take_cell_survival(run);
    if (kz_is_certain(survival) && kz_is_certain(cell_survival))
        return true;
    KZ_EACH_PART (part, run)
        draw_deaths(part, (kz_deaths){UINT32_MAX, survival, cell_survival, NULL, 0, 0, NULL});
    return true;
}

bool kz_draw_early_deaths(kz_run *run, kz_error *error) {
    const kz_scenario *scenario = run->scenario;
    for (int i = 0; i < scenario->interaction_count; i++)
        if (scenario->interactions[i].kind == KZ_ATTACK)
            search(run, i);
    if (!kz_quantity_maps_are_sound(run->quantities, error))
        return false;
    for (int i = 0; i < scenario->interaction_count; i++)
        if (scenario->interactions[i].kind == KZ_ATTACK)
            kill_victims(run, i);
    KZ_EACH_RUN (each, run)
        if (each->population->survive_first && !each->population->is_host_kind &&
            !survive_first(each, error))
            return false;
    return true;
}
