#include "engine/step_inputs.h"

#include "engine/fitted_spread.h"
#include "scenario/management.h"

static kz_competition_rule competition_of(kz_competition competition) {
    static const kz_competition_rule competitions[] = {
        [KZ_COMPETITION_SITES] = KZ_FOR_SITES,
        [KZ_COMPETITION_NONE] = KZ_FREELY,
        [KZ_COMPETITION_BEVERTON_HOLT] = KZ_AS_BEVERTON_HOLT,
        [KZ_COMPETITION_RICKER] = KZ_AS_RICKER,
    };
    return competitions[competition];
}

bool kz_is_same_reading(kz_quantity_in_step a, kz_quantity_in_step b) {
    return a.number == b.number && a.has_map == b.has_map && a.map_version == b.map_version;
}

static void read_habitat(kz_run *run, kz_habitat *habitat) {
    const kz_population *population = &run->scenario->population;
    kz_quantity_in_step capacity = kz_landscape_capacity(run->landscape);
    /* Protection copies the whole map. */
    bool protects = run->scenario->management && run->scenario->management->protects;
    *habitat = (kz_habitat){
        .capacity = (uint32_t)capacity.number,
        .capacity_map = kz_capacity_now(&run->quantities),
        .hosts_killed = kz_state_plane(&run->state, KZ_STATE_HOSTS_KILLED),
        .sites_given = population->sites.given,
        .establishment =
            (protects ? kz_field_now : kz_rate_now)(&run->quantities, &population->establishment),
        .cell_survival = kz_rate_now(&run->quantities, &population->cell_survival),
    };
    if (habitat->sites_given)
        habitat->sites = kz_field_now(&run->quantities, &population->sites);
    habitat->per_site =
        kz_per_site(habitat->establishment.number,
                    habitat->sites_given ? habitat->sites.number : (float)habitat->capacity);
    run->capacity = capacity;
}

bool kz_prepare_step(kz_run *run, kz_error *error) {
    const kz_population *spec = &run->scenario->population;
    const kz_state *state = &run->state;
    kz_population_state *population = &run->pass.population;
    kz_step_record *record = kz_state_record(state, run->step);
    if (!kz_landscape_seek(run->landscape, run->step, error) ||
        !kz_fitted_spread_prepare(run, error))
        return false;
    run->windows = (kz_window_maps){0};
    run->last_read.plane.cells = NULL;
    run->pass.events = &record->events;
    population->shape = state->shape;
    population->random = (kz_random){.seed = run->scenario->seed,
                                     .replicate = (uint32_t)run->replicate,
                                     .step = (uint32_t)run->step,
                                     .xorwow = kz_state_memory(state, KZ_STATE_XORWOW),
                                     .plane_cells = kz_padded_cells(&state->shape)};
    population->competition = competition_of(spec->competition);
    population->live = kz_state_memory(state, KZ_STATE_LIVE);
    population->alarms = &record->alarms;
    population->abort_flag = &kz_state_record(state, 0)->alarms.abort_flag;
    /* Step 0 has no jumps, so its flag is never raised. */
    population->interrupt = run->ignores_interrupt ? &kz_state_record(state, 0)->alarms.interrupted
                                                   : run->backend->interrupt;
    population->stage_count = spec->stage_count;
    for (int index = 0; index < spec->stage_count; index++) {
        const kz_stage *stage = &spec->stages[index];
        population->stages[index] = (kz_stage_state){
            .counts = kz_state_plane(state, KZ_STATE_COUNTS + index),
            .incoming = kz_state_memory(state, KZ_STATE_INCOMING + index),
            .rates = {kz_rate_now(&run->quantities, &stage->survival),
                      kz_rate_now(&run->quantities, &stage->fecundity)},
            .advance = kz_rate_now(&run->quantities, &stage->advance),
            .holds_host = stage->uses_capacity,
            .kills_host = stage->kills_host,
            .analysed = stage->analysed,
        };
    }
    read_habitat(run, &population->habitat);
    return kz_quantity_maps_are_sound(&run->quantities, error);
}

void kz_fill_live_rates(kz_run *run) {
    kz_fill_rates(&run->quantities, (kz_wanted_tiles){.flagged = {run->pass.population.live}});
}

void kz_fill_update_rates(kz_run *run, const kz_update *update) {
    kz_fill_rates(&run->quantities,
                  (kz_wanted_tiles){.all = update->added.cells && !update->added.tiles,
                                    .flagged = {update->landed_tiles, update->added.tiles},
                                    .near = update->live_before});
}
