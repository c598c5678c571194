#include "engine/management/surveys.h"

#include "engine/ecology/host_kinds.h"

static void search(kz_run *population, const kz_event *event) {
    kz_run *run = population->top;
    kz_turn_pass_to(population, event);
    run->manager->pass.totals.sums[0] = &kz_accounts_now(run)[KZ_ACCOUNT_DETECTED].count;
    kz_run_management(run, KZ_MANAGE_SEARCH, population->pass.population.live);
}

bool kz_survey_population(kz_run *run, const kz_event *event, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_survey_spec *survey = &manager->plan->surveys[event->entry];
    kz_map_summary *area = &manager->survey_areas[event->entry];
    if (survey->cost_per_ha > 0 && !kz_summarise_map(run, &survey->where, area, error))
        return false;
    kz_management_pass *pass = kz_begin_pass(run, event);
    kz_survey_pass *survey_pass = &pass->with.survey_pass;
    *survey_pass = (kz_survey_pass){
        .where = kz_field_now(run->quantities, &survey->where),
        .detect = kz_field_now(run->quantities, &survey->detect),
        .stages = survey->target.stages,
        .price = survey->cost_per_ha * kz_cell_hectares(&run->world->grid) * area->sum *
                 kz_reading_now(run->quantities, &survey->where).number,
        .funded = &manager->event_sums->funded,
        .found = kz_state_plane(&run->state, KZ_STATE_FOUND),
        .detection_tiles = manager->detection_tiles,
    };
    for (int i = 0, response = 0; i < manager->plan->treatment_count; i++) {
        const kz_treatment *treatment = &manager->plan->treatments[i];
        if (treatment->responds && treatment->surveyed == survey->target.population)
            survey_pass->backlogs[survey_pass->backlog_count++] = manager->backlogs[response];
        response += treatment->responds;
    }
    if (!kz_quantity_maps_are_sound(run->quantities, error))
        return false;
    kz_run_management(run, KZ_MANAGE_FUND_SEARCH, NULL);
    kz_run *whole = kz_run_of(run, survey->target.population);
    if (!survey->target.hosts) {
        kz_sum_host_kinds(whole);
        search(whole, event);
        return true;
    }
    KZ_EACH_PART (kind, whole)
        if (kz_is_targeted(survey->target, kind->population))
            search(kind, event);
    return true;
}
