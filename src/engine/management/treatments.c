#include "engine/management/treatments.h"

#include "engine/ecology/delays.h"
#include "engine/introductions.h"
#include "engine/management/cell_choice.h"
#include "engine/management/protection.h"
#include "engine/management/scaling.h"

kz_cover kz_cover_of_path(const kz_treatment *treatment, const kz_grid *grid) {
    kz_cover cover = {.cell_width = (float)kz_grid_cell_width(grid),
                      .cell_height = (float)kz_grid_cell_height(grid),
                      .point_count = (int)treatment->path.count / 2,
                      .radius_squared = kz_squared_with_margin(treatment->radius),
                      .first_row = grid->rows};
    double reach = 1.01 * treatment->radius / kz_grid_cell_height(grid) + 1;
    for (size_t i = 0; i < treatment->path.count / 2; i++) {
        const double *point = treatment->path.values + 2 * i;
        cover.east[i] =
            (float)((point[0] - kz_grid_x(grid, 0)) / grid->cell_width) * cover.cell_width;
        double row = (kz_grid_y(grid, 0) - point[1]) / grid->cell_height;
        cover.south[i] = (float)row * cover.cell_height;
        cover.first_row = (int)fmin(cover.first_row, fmax(row - reach, 0));
        cover.last_row = (int)fmax(cover.last_row, fmin(row + reach, grid->rows));
    }
    return cover;
}

static kz_prioritisation prioritisation_of(kz_run *run, const kz_treatment *treatment,
                                           kz_plane backlog) {
    static const kz_ranking rankings[] = {
        [KZ_RANDOM_FIRST] = KZ_RANK_ALIKE,          [KZ_FOUND_FIRST] = KZ_RANK_BY_FOUND,
        [KZ_OUTLIERS_FIRST] = KZ_RANK_BY_ISOLATION, [KZ_FRONT_FIRST] = KZ_RANK_BY_REMOTENESS,
        [KZ_HIGHEST_FIRST] = KZ_RANK_BY_LAYER,
    };
    const kz_manager *manager = run->manager;
    const kz_grid *grid = &run->world->grid;
    kz_prioritisation prioritisation = kz_around_backlog(run, backlog, treatment->buffer);
    if (kz_is_allocated(manager->plan, treatment))
        prioritisation.ranking = rankings[treatment->priority];
    prioritisation.neighbourhood = kz_reach_of(kz_treatment_reach(treatment, grid), grid);
    if (prioritisation.ranking == KZ_RANK_BY_ISOLATION)
        prioritisation.neighbours = manager->neighbours;
    if (prioritisation.ranking == KZ_RANK_BY_LAYER)
        prioritisation.layer = kz_field_now(run->quantities, &treatment->ranking);
    return prioritisation;
}

static kz_treatment_effect effect_of(kz_run *run, const kz_treatment *treatment) {
    double *treated_hectares = &kz_accounts_now(run)[KZ_ACCOUNT_TREATED].amount;
    if (treatment->release)
        return (kz_treatment_effect){.released_stage = treatment->release->stage,
                                     .treated_hectares = treated_hectares};
    kz_quantity_in_step where = kz_reading_now(run->quantities, &treatment->where);
    double hectares =
        kz_cell_hectares(&run->world->grid) * (where.has_map ? 1 / KZ_WHOLE_CELL : where.number);
    kz_treatment_effect effect = {
        .kill = kz_field_now(run->quantities, &treatment->kill),
        .stages = treatment->target.stages,
        .protected_until =
            treatment->protect_steps ? (uint32_t)(run->step + treatment->protect_steps) : 0,
        .hectares = hectares,
        .treated_hectares = treated_hectares,
    };
    if (treatment->removes_hosts)
        effect.remove_hosts = kz_field_now(run->quantities, &treatment->remove_hosts);
    if (!treatment->scale.steps)
        return effect;
    effect.scaled = kz_scaled_cells_of(run, treatment);
    effect.scaled_until = (uint32_t)(run->step + treatment->scale.steps);
    effect.stages = treatment->kill.given ? effect.stages : 0;
    return effect;
}

static kz_queue queue_of(const kz_run *run, const kz_treatment *treatment, double price) {
    const kz_manager *manager = run->manager;
    bool allocated = kz_is_allocated(manager->plan, treatment);
    const kz_random *random = &manager->pass.population.random;
    kz_block shuffle = kz_block_of(random, 0, kz_purpose_of_action(KZ_ACTION_TIE, 0), 0);
    kz_queue queue = {.rank_bits =
                          kz_rank_bits(manager->plan, treatment, manager->backlogs[0].type),
                      .tie_bits = 1,
                      .shuffle = {shuffle.word[0], shuffle.word[1]},
                      .price = allocated ? price : 0,
                      .may_be_free = manager->pass.with.treatment_pass.cover.costs,
                      .allocation = &manager->event_sums->allocation};
    while (queue.tie_bits < 32 && (kz_padded_cells(&run->state.shape) - 1) >> queue.tie_bits)
        queue.tie_bits++;
    if (allocated || treatment->responds)
        queue.ranks = (kz_plane){manager->ranks, queue.rank_bits > 16 ? KZ_UINT32 : KZ_UINT16};
    return queue;
}

/* Each kind of host has a pass of its own, and the cover is charged once. */
static void treat_parts(kz_run *run, const kz_event *event, const uint8_t *only) {
    kz_manager *manager = run->manager;
    const kz_treatment *treatment = &manager->plan->treatments[event->entry];
    kz_management_pass *pass = &manager->pass;
    kz_treatment_effect *effect = &pass->with.treatment_pass.effect;
    kz_account *accounts = kz_accounts_now(run);
    uint64_t *treated = &manager->event_sums->allocation.treated;
    kz_run *whole = kz_run_of(run, treatment->target.population);
    KZ_EACH_PART (part, whole) {
        if (!kz_is_targeted(treatment->target, part->population))
            continue;
        (treatment->release ? kz_before_gains : kz_before_losses)(part);
        kz_follow_protection(part,
                             KZ_BEFORE_TREATMENT + (uint32_t)(event - run->step_events.events));
        kz_turn_pass_to(part, event);
        effect->protection = kz_state_plane(&part->state, KZ_STATE_PROTECTION);
        effect->parts = kz_protected_parts_of(part);
        effect->part = kz_protected_part(part, treatment);
        pass->totals.sums[KZ_SUM_TREATED] = treated;
        pass->totals.sums[KZ_SUM_REMOVED] = &accounts[KZ_ACCOUNT_REMOVED].count;
        pass->totals.sums[KZ_SUM_HOSTS_REMOVED] = &accounts[KZ_ACCOUNT_HOSTS_REMOVED].count;
        kz_management_kind kind = effect->part >= 0 ? KZ_MANAGE_TREAT_IN_PART : KZ_MANAGE_TREAT;
        kz_run_management(run, treatment->release ? KZ_MANAGE_RELEASE : kind, only);
        treated = &manager->event_sums->covered_again;
    }
}

bool kz_treat_population(kz_run *run, const kz_event *event, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_treatment *treatment = &manager->plan->treatments[event->entry];
    double share = kz_reading_now(run->quantities, &treatment->where).number;
    if (share == 0)
        return true;
    if (treatment->release &&
        !kz_map_release(run, treatment->release, (uint32_t)event->repeat, manager->wanted, error))
        return false;
    kz_management_pass *pass = kz_begin_pass(run, event);
    const uint8_t *only = treatment->responds ? kz_tiles_near_detections(run) : NULL;
    kz_treatment_pass *treatment_pass = &pass->with.treatment_pass;
    treatment_pass->cover = kz_cover_of_path(treatment, &run->world->grid);
    treatment_pass->cover.where = treatment->release
                                      ? kz_field_of(1, manager->wanted)
                                      : kz_field_now(run->quantities, &treatment->where);
    treatment_pass->prioritisation =
        prioritisation_of(run, treatment, kz_backlog_of(manager, true, event->entry));
    treatment_pass->effect = effect_of(run, treatment);
    if (!kz_price_cover(run, &treatment->cost, treatment->release, share, &treatment_pass->cover,
                        &treatment_pass->effect.price, error) ||
        !kz_quantity_maps_are_sound(run->quantities, error))
        return false;
    treatment_pass->queue = queue_of(run, treatment, treatment_pass->effect.price);
    kz_choose_cells(run, only);
    if (treatment_pass->cover.costs)
        kz_sum_chosen_cells(run, only, &manager->event_sums->covered_again);
    if (treatment->scale.steps)
        kz_run_management(run, KZ_MANAGE_MARK_SCALED, only);
    treat_parts(run, event, only);
    kz_run_management(run, KZ_MANAGE_PAY, NULL);
    return true;
}

bool kz_treatments_are_due(const kz_run *run) {
    for (int i = 0; run->manager && i < run->manager->plan->treatment_count; i++)
        if (kz_is_scheduled(&run->manager->plan->treatments[i].schedule, &run->scenario->calendar,
                            run->step))
            return true;
    return false;
}
