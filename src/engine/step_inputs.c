#include "engine/step_inputs.h"

#include "engine/ecology/delays.h"
#include "engine/ecology/host_kinds.h"
#include "engine/fitted_spread.h"
#include "scenario/management.h"

static kz_competition_rule competition_of(kz_competition competition) {
    static const kz_competition_rule competitions[] = {
        [KZ_COMPETITION_SITES] = KZ_FOR_SITES,
        [KZ_COMPETITION_NONE] = KZ_FREELY,
        [KZ_COMPETITION_BEVERTON_HOLT] = KZ_AS_BEVERTON_HOLT,
        [KZ_COMPETITION_RICKER] = KZ_AS_RICKER,
        [KZ_COMPETITION_CEILING] = KZ_FREELY,
    };
    return competitions[competition];
}

static void read_habitat(kz_run *run, kz_habitat *habitat) {
    const kz_population *population = run->population;
    kz_quantity_maps *quantities = run->quantities;
    *habitat = (kz_habitat){
        .hosts_killed = kz_state_plane(&run->state, KZ_STATE_HOSTS_KILLED),
        .sites_given = population->sites.given,
        .cell_survival = kz_rate_now(quantities, &population->cell_survival),
    };
    if (habitat->sites_given)
        habitat->sites = kz_field_now(quantities, &population->sites);
    if (population->host_kinds)
        return;
    kz_quantity_in_step capacity = kz_capacity_now(quantities, population, &habitat->capacity_map);
    run->capacity_changed = capacity.number != run->capacity.number ||
                            capacity.has_map != run->capacity.has_map ||
                            capacity.map_version != run->capacity.map_version;
    run->capacity = capacity;
    habitat->capacity = (uint32_t)capacity.number;
    /* Protection and scaling copy the whole map. */
    bool is_copied = kz_state_memory(&run->state, KZ_STATE_PROTECTION) ||
                     kz_state_memory(&run->state, KZ_STATE_SCALED_ESTABLISHMENT);
    kz_set_establishment(
        habitat, (is_copied ? kz_field_now : kz_rate_now)(quantities, &population->establishment));
}

static void read_stages(kz_run *run, kz_stage_state *stages) {
    for (int index = 0; index < run->population->stage_count; index++) {
        const kz_stage *stage = &run->population->stages[index];
        stages[index] = (kz_stage_state){
            .counts = kz_state_plane(&run->state, KZ_STATE_COUNTS + index),
            .incoming = kz_state_memory(&run->state, KZ_STATE_INCOMING + index),
            .holds_host = stage->uses_capacity,
            .kills_host = stage->kills_host,
            .analysed = stage->analysed,
        };
        if (run->population->host_kinds)
            continue;
        stages[index].rates = (kz_vital_rates){kz_rate_now(run->quantities, &stage->survival),
                                               kz_rate_now(run->quantities, &stage->fecundity)};
        stages[index].advance = kz_rate_now(run->quantities, &stage->advance);
    }
}

/* A species' key follows from its place among the species, whatever kinds of host there are. */
static uint64_t key_of(const kz_run *run) {
    int index = run->population->index;
    int kinds = run->scenario->population.host_kinds;
    return index <= kinds ? kz_key_of(run->scenario->seed, 0, (uint16_t)index)
                          : kz_key_of(run->scenario->seed, (uint16_t)(index - kinds), 0);
}

static void prepare_population(kz_run *run) {
    const kz_run *top = run->top;
    const kz_population *spec = run->population;
    kz_population_state *population = &run->pass.population;
    kz_step_record *record = kz_state_record(&top->state, top->step);
    kz_alarms *first_alarms = &kz_state_record(&top->state, 0)->alarms;
    run->replicate = top->replicate;
    run->step = top->step;
    run->summed = false;
    run->pass.events = spec->name && !spec->is_host_kind ? NULL : &record->events;
    population->shape = run->state.shape;
    population->random = (kz_random){.seed = key_of(run),
                                     .replicate = (uint32_t)run->replicate,
                                     .step = (uint32_t)run->step,
                                     .xorwow = kz_state_memory(&top->state, KZ_STATE_XORWOW),
                                     .plane_cells = kz_padded_cells(&run->state.shape)};
    population->competition = competition_of(spec->competition);
    population->live = kz_state_memory(&run->state, KZ_STATE_LIVE);
    population->alarms = &record->alarms;
    population->abort_flag = &first_alarms->abort_flag;
    /* Step 0 has no jumps, so its flag is never raised. */
    population->interrupt =
        top->ignores_interrupt ? &first_alarms->interrupted : run->backend->interrupt;
    population->stage_count = spec->stage_count;
    read_stages(run, population->stages);
    read_habitat(run, &population->habitat);
    kz_begin_step_of_cohorts(run);
}

bool kz_prepare_step(kz_run *run, kz_error *error) {
    kz_landscape_draw_years(run->landscape, run->replicate);
    if (!kz_landscape_seek(run->landscape, run->step, error) ||
        !kz_fitted_spread_prepare(run, error))
        return false;
    kz_random_maps_seek(&run->quantities->random, run->replicate, run->step);
    run->windows = (kz_window_maps){0};
    run->last_read.plane.cells = NULL;
    KZ_EACH_RUN (each, run)
        prepare_population(each);
    kz_share_sites(run);
    return kz_quantity_maps_are_sound(run->quantities, error);
}
