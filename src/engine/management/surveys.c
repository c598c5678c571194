#include "engine/management/surveys.h"

#include "engine/ecology/host_kinds.h"
#include "engine/management/cell_choice.h"
#include "engine/passes.h"
#include "scenario/quantity.h"
#include "world/trap_sites.h"

_Static_assert((int)KZ_MAX_ENTRIES <= (int)KZ_TALLIED_SURVEYS, "a tally has a bit for each survey");

void kz_begin_surveys(kz_run *run) {
    kz_survey_tally *tallies = run->manager->tallies;
    kz_blank_map(run, KZ_STATE_FOUND, NULL);
    if (tallies)
        run->backend->clear(run->backend, tallies, KZ_MAX_POPULATIONS * sizeof *tallies);
}

static double value_at(const kz_landscape *landscape, const kz_quantity *quantity,
                       const kz_grid *grid, kz_trap trap) {
    double value = kz_landscape_read(landscape, quantity).number;
    if (kz_has_layer(quantity))
        kz_landscape_values(landscape, quantity, (size_t)trap.row * grid->cols + trap.col, 1,
                            &value);
    return value;
}

bool kz_traps_can_find(const kz_survey_spec *survey, const kz_trap_sites *traps,
                       const kz_landscape *landscape, const kz_grid *grid) {
    for (size_t i = 0; i < traps->count; i++)
        if (value_at(landscape, &survey->where, grid, traps->sites[i]) > 0 &&
            value_at(landscape, &survey->detect, grid, traps->sites[i]) > 0)
            return true;
    return false;
}

double kz_price_of_traps(const kz_survey_spec *survey, const kz_trap_sites *traps,
                         const kz_landscape *landscape, const kz_grid *grid) {
    bool alike =
        !survey->has_cost || !(kz_has_layer(&survey->cost) || kz_has_layer(&survey->where));
    double sum = 0;
    for (size_t i = 0; i < (alike ? 1 : traps->count); i++)
        sum += value_at(landscape, &survey->cost, grid, traps->sites[i]) *
               value_at(landscape, &survey->where, grid, traps->sites[i]);
    return alike ? sum * (double)traps->count : sum;
}

/* The first of each square, and then the sites. */
static size_t bytes_before_sites(const kz_trap_sites *traps) {
    return (traps->square_count / 2 + 1) * sizeof(kz_trap);
}

static bool send_traps(const void *source, kz_backend *backend, void *memory, kz_error *error) {
    const kz_trap_sites *traps = source;
    size_t bytes = (traps->square_count + 1) * sizeof *traps->first;
    backend->upload(backend, memory, bytes, traps->first, bytes, bytes, 1);
    bytes = traps->count * sizeof *traps->sites;
    backend->upload(backend, (char *)memory + bytes_before_sites(traps), bytes, traps->sites, bytes,
                    bytes, 1);
    return kz_backend_is_sound(backend, error);
}

static bool place_traps(kz_run *run, int entry, kz_survey_pass *survey_pass, kz_error *error) {
    const kz_survey_spec *survey = &run->manager->plan->surveys[entry];
    const kz_trap_sites *traps = &run->world->traps[entry];
    kz_shared_request request = {kz_hash_number(kz_shared_key("traps"), entry),
                                 bytes_before_sites(traps) + traps->count * sizeof *traps->sites,
                                 false, send_traps, traps};
    const void *memory = NULL;
    if (!kz_shared_map(run->quantities->shared, &request, &memory, error))
        return false;
    survey_pass->traps =
        (kz_traps){(const void *)((const char *)memory + bytes_before_sites(traps)), memory,
                   kz_trap_reach_of(survey->half_distance, &run->world->grid)};
    survey_pass->price = kz_price_of_traps(survey, traps, run->landscape, &run->world->grid);
    return true;
}

/* Its cells are chosen and charged as those of a treatment without a budget are. */
static bool measure_cover(kz_run *run, int entry, kz_survey_pass *survey_pass, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_survey_spec *survey = &manager->plan->surveys[entry];
    kz_allocation *allocation = &manager->event_sums->allocation;
    const uint8_t *only = survey->delimits ? kz_tiles_near_detections(run) : NULL;
    kz_treatment_pass *pass = &manager->pass.with.treatment_pass;
    *pass = (kz_treatment_pass){
        .cover = {.where = survey_pass->where,
                  .cell_width = (float)kz_grid_cell_width(&run->world->grid),
                  .cell_height = (float)kz_grid_cell_height(&run->world->grid)},
        .prioritisation =
            kz_around_backlog(run, kz_backlog_of(manager, false, entry), survey->buffer),
        .queue = {.ranks = {survey->delimits ? manager->ranks : NULL, KZ_UINT16},
                  .allocation = allocation}};
    pass->prioritisation.keeps_backlog = true;
    if (!kz_price_cover(run, &survey->cost, false,
                        kz_reading_now(run->quantities, &survey->where).number, &pass->cover,
                        &survey_pass->price, error) ||
        !kz_quantity_maps_are_sound(run->quantities, error))
        return false;
    kz_choose_cells(run, only);
    kz_sum_chosen_cells(run, only, &allocation->treated);
    survey_pass->zone = pass->queue.ranks;
    survey_pass->area = &allocation->treated;
    survey_pass->units = pass->cover.costs ? &allocation->cost : &allocation->treated;
    return true;
}

static bool price_survey(kz_run *run, int entry, kz_survey_pass *survey_pass, kz_error *error) {
    const kz_survey_spec *survey = &run->manager->plan->surveys[entry];
    kz_quantity_in_step cost = kz_reading_now(run->quantities, &survey->cost);
    if (survey->sites)
        return place_traps(run, entry, survey_pass, error);
    if (survey->delimits || cost.has_map)
        return measure_cover(run, entry, survey_pass, error);
    kz_map_summary *area = &run->manager->survey_areas[entry];
    if (cost.number > 0 && !kz_summarise_map(run, &survey->where, area, error))
        return false;
    survey_pass->price = cost.number * kz_cell_hectares(&run->world->grid) * area->sum *
                         kz_reading_now(run->quantities, &survey->where).number;
    return true;
}

static void list_backlogs(const kz_manager *manager, int population, kz_survey_pass *survey_pass) {
    const kz_management *plan = manager->plan;
    for (int i = 0; i < plan->treatment_count; i++)
        if (plan->treatments[i].responds && plan->treatments[i].surveyed == population)
            survey_pass->backlogs[survey_pass->backlog_count++] = kz_backlog_of(manager, true, i);
    for (int i = 0; i < plan->survey_count; i++)
        if (plan->surveys[i].delimits && plan->surveys[i].surveyed == population)
            survey_pass->backlogs[survey_pass->backlog_count++] = kz_backlog_of(manager, false, i);
}

static void search(kz_run *population, const kz_event *event) {
    kz_run *run = population->top;
    kz_management_pass *pass = &run->manager->pass;
    const kz_survey_pass *survey_pass = &pass->with.survey_pass;
    kz_turn_pass_to(population, event);
    pass->totals.sums[KZ_SUM_FOUND] = &kz_accounts_now(run)[KZ_ACCOUNT_DETECTED].count;
    pass->totals.sums[KZ_SUM_HAZARD] = survey_pass->tally ? &survey_pass->tally->hazard : NULL;
    bool is_plain = !survey_pass->tally && !survey_pass->zone.cells && !survey_pass->traps.sites;
    kz_run_management(run, is_plain ? KZ_MANAGE_PLAIN_SEARCH : KZ_MANAGE_SEARCH,
                      survey_pass->zone.cells ? run->manager->near
                                              : population->pass.population.live);
}

/* Clears `looks` if the quantity is 0 everywhere in this step. A map that the run draws is taken
 * not to be, since it would have to be fetched in every step. */
static bool check_season(kz_run *run, const kz_quantity *quantity, kz_map_summary *summary,
                         bool *looks, kz_error *error) {
    *looks = *looks && kz_reading_now(run->quantities, quantity).number > 0;
    if (!*looks || quantity->modifiers)
        return true;
    if (!kz_summarise_map(run, quantity, summary, error))
        return false;
    *looks = summary->most > 0;
    return true;
}

bool kz_survey_population(kz_run *run, const kz_event *event, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_survey_spec *survey = &manager->plan->surveys[event->entry];
    int population = survey->target.population;
    kz_survey_pass survey_pass = {
        .where = kz_field_now(run->quantities, &survey->where),
        .detect = kz_field_now(run->quantities, &survey->detect),
        .stages = survey->target.stages,
        .funded = &manager->event_sums->funded,
        .detection_tiles = manager->detection_tiles,
        .entry = event->entry,
        .wants_hazard = population == 0 && kz_has_freedom(run->scenario),
        .finds_matter = run->step <= manager->last_response,
        .finds_nothing = population == 0 && run->step > run->finds_until,
    };
    if (run->options.maps || population == 0)
        survey_pass.found = kz_state_plane(&run->state, KZ_STATE_FOUND);
    /* A survey out of season is no evidence. */
    bool looks = manager->tallies;
    if (!check_season(run, &survey->where, &manager->survey_areas[event->entry], &looks, error) ||
        !check_season(run, &survey->detect, &manager->survey_detects[event->entry], &looks, error))
        return false;
    if (looks && (!survey->sites || kz_traps_can_find(survey, &run->world->traps[event->entry],
                                                      run->landscape, &run->world->grid)))
        survey_pass.tally = &manager->tallies[population];
    list_backlogs(manager, population, &survey_pass);
    kz_management_pass *pass = kz_begin_pass(run, event);
    if (!price_survey(run, event->entry, &survey_pass, error) ||
        !kz_quantity_maps_are_sound(run->quantities, error))
        return false;
    pass->with.survey_pass = survey_pass;
    kz_run_management(run, KZ_MANAGE_FUND_SEARCH, NULL);
    kz_run *whole = kz_run_of(run, population);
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

static void close_step(kz_run *run, kz_survey_step step) {
    kz_begin_pass(run, NULL)->with.survey_step = step;
    kz_run_management(run, KZ_MANAGE_CLOSE_SURVEY_STEP, NULL);
}

void kz_count_clear_surveys(kz_run *run, bool surveyed) {
    const kz_manager *manager = run->manager;
    const kz_management *plan = manager->plan;
    kz_account *next = kz_accounts_now(run) + kz_first_clear_account(run->scenario, run->world);
    if (kz_has_freedom(run->scenario)) {
        if (surveyed)
            close_step(run, (kz_survey_step){manager->tallies, &next[KZ_ACCOUNT_CLEAR].count,
                                             .hazard = &next[KZ_ACCOUNT_HAZARD].amount});
        next += KZ_FREEDOM_ACCOUNTS;
    }
    for (int i = -plan->survey_count; plan->stopping_count && i < plan->treatment_count; i++) {
        const kz_survey_spec *survey = i < 0 ? &plan->surveys[plan->survey_count + i] : NULL;
        int all = survey ? survey->stop_after_clear : plan->treatments[i].stop_after_clear;
        int population = survey ? survey->target.population : plan->treatments[i].surveyed;
        if (!all)
            continue;
        close_step(run, (kz_survey_step){surveyed ? &manager->tallies[population] : NULL,
                                         .needed = &next->count,
                                         run->step ? &next[-manager->account_count].count : NULL,
                                         (uint64_t)all, survey ? plan->survey_count + i : -1});
        next++;
    }
}
