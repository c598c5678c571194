#include "engine/management/surveys.h"

bool kz_survey_population(kz_run *run, const kz_event *event, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_survey_spec *survey = &manager->plan->surveys[event->entry];
    kz_map_summary *area = &manager->survey_areas[event->entry];
    if (survey->cost_per_ha > 0 && !kz_summarise_map(run, &survey->where, area, error))
        return false;
    kz_management_pass *pass = kz_begin_pass(run, event);
    kz_survey_pass *survey_pass = &pass->with.survey_pass;
    *survey_pass = (kz_survey_pass){
        .where = kz_field_now(&run->quantities, &survey->where),
        .detect = kz_field_now(&run->quantities, &survey->detect),
        .stages = survey->stages,
        .price = survey->cost_per_ha * kz_cell_hectares(&run->world->grid) * area->sum *
                 kz_landscape_read(run->landscape, &survey->where).number,
        .funded = &manager->event_sums->funded,
        .found = kz_state_plane(&run->state, KZ_STATE_FOUND),
        .backlog_count = manager->plan->response_count,
        .detection_tiles = manager->detection_tiles,
    };
    memcpy(survey_pass->backlogs, manager->backlogs, sizeof survey_pass->backlogs);
    if (!kz_quantity_maps_are_sound(&run->quantities, error))
        return false;
    kz_run_management(run, KZ_MANAGE_FUND_SEARCH, NULL);
    pass->totals.sums[0] = &kz_accounts_now(run)[KZ_ACCOUNT_DETECTED].count;
    kz_run_management(run, KZ_MANAGE_SEARCH, pass->population.live);
    return true;
}
