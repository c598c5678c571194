#include "engine/management/manager.h"

#include "base/memo.h"

#include <stdlib.h>

_Static_assert((int)KZ_MAX_RESPONSES == (int)KZ_RESPONSE_SLOTS, "a survey feeds every response");
_Static_assert((int)KZ_MAX_PATH_POINTS == (int)KZ_PATH_SLOTS, "a pass holds a whole path");
_Static_assert((int)KZ_MAX_ZONE_CODES < (int)KZ_BINS, "each code has a bin");

bool kz_is_allocated(const kz_management *plan, const kz_treatment *treatment) {
    return isfinite(plan->budget.amount) && treatment->has_cost;
}

int kz_rank_bits(const kz_management *plan, const kz_treatment *treatment, kz_type finds) {
    if (!kz_is_allocated(plan, treatment) || treatment->priority == KZ_RANDOM_FIRST)
        return 1;
    if (treatment->priority == KZ_FOUND_FIRST && finds != KZ_UINT32)
        return 8 * (int)kz_type_size(finds) + 1;
    return treatment->priority == KZ_OUTLIERS_FIRST ? 24 : 31;
}

kz_reach kz_reach_of(double metres, const kz_grid *grid) {
    return (kz_reach){(int)(metres * (1 + 1e-6) / kz_grid_cell_height(grid)),
                      (int)(metres * (1 + 1e-6) / kz_grid_cell_width(grid))};
}

kz_account *kz_accounts_now(const kz_run *run) {
    return run->manager->accounts + (size_t)run->step * run->manager->account_count;
}

void kz_turn_pass_to(kz_run *population, const kz_event *event) {
    kz_management_pass *pass = &population->top->manager->pass;
    pass->population = population->pass.population;
    /* The counter has no room for both an event and a stage, so the event goes into the key. */
    uint64_t number = event ? (uint64_t)event->repeat * KZ_MAX_ENTRIES + (uint64_t)event->entry : 0;
    /* Releases are numbered from the end, so that a further treatment leaves their draws alone. */
    const kz_management *plan = population->scenario->management;
    if (event && event->is_treatment && plan->treatments[event->entry].release)
        number += (uint64_t)(KZ_MAX_ENTRIES - plan->treatment_count);
    pass->population.random.seed ^= number * 0x9E3779B97F4A7C15U;
}

kz_management_pass *kz_begin_pass(kz_run *run, const kz_event *event) {
    kz_manager *manager = run->manager;
    manager->pass = (kz_management_pass){0};
    kz_turn_pass_to(run, event);
    if (!event)
        return &manager->pass;
    const kz_management *plan = manager->plan;
    double budget = kz_period_budget(&plan->budget);
    manager->pass.remaining = (kz_remaining_budget){
        budget, isfinite(budget) ? nextafter(budget, INFINITY) - budget : 0,
        manager->spent + event->budget_slot, &kz_accounts_now(run)[KZ_ACCOUNT_COST].amount,
        kz_discount_factor(run->scenario, plan->discount, run->step)};
    int stop = event->is_treatment ? plan->treatments[event->entry].stop_after_clear
                                   : plan->surveys[event->entry].stop_after_clear;
    if (stop && run->step > 0) {
        int account =
            kz_stopping_account(run->scenario, run->world, event->is_treatment, event->entry);
        manager->pass.needed = &kz_accounts_now(run)[account - manager->account_count].count;
    }
    return &manager->pass;
}

void kz_run_management(kz_run *run, kz_management_kind kind, const uint8_t *only) {
    kz_management_pass *pass = &run->manager->pass;
    const kz_shape *shape = &run->state.shape;
    pass->kind = kind;
    pass->only = only;
    pass->extent =
        kind == KZ_MANAGE_DILATE
            ? kz_shape_of((kz_tile_count(shape) - 1) / KZ_TILE_COLS + 1, KZ_TILE_COLS, false)
            : *shape;
    run->backend->manage(run->backend, pass);
    pass->totals = (kz_totals){0};
}

bool kz_summarise_map(kz_run *run, const kz_quantity *quantity, kz_map_summary *summary,
                      kz_error *error) {
    const kz_grid *grid = &run->world->grid;
    kz_quantity_in_step reading = kz_reading_now(run->quantities, quantity);
    if (!reading.has_map || reading.number == 0) {
        *summary = (kz_map_summary){.sum = (double)run->world->inside_count,
                                    .least = 1,
                                    .most = 1,
                                    .magnitudes = 1U << kz_magnitude_of(1)};
        return true;
    }
    if (summary->known && summary->map_version == reading.map_version)
        return true;
    static const char subject;
    kz_memo_key key = {&subject, .version = reading.map_version};
    const kz_map_summary *known = kz_memo_find(run->world->memo, key);
    if (known) {
        *summary = *known;
        return true;
    }
    kz_plane drawn = {quantity->modifiers ? (void *)kz_field_now(run->quantities, quantity).map
                                          : NULL,
                      KZ_FLOAT32};
    float *line = kz_allocate((size_t)grid->cols, sizeof *line, error);
    if (!line)
        return false;
    *summary = (kz_map_summary){true, reading.map_version, .least = INFINITY};
    for (int row = 0; row < grid->rows; row++) {
        if (drawn.cells)
            kz_download_rows(run->backend, &run->state.shape, drawn, row, 1, line);
        else
            kz_landscape_map(run->landscape, quantity, row, 1, line);
        for (int col = 0; col < grid->cols; col++) {
            summary->sum += line[col];
            summary->most = line[col] > summary->most ? line[col] : summary->most;
            if (line[col] > 0 && line[col] < summary->least)
                summary->least = line[col];
            summary->magnitudes |= (uint32_t)(line[col] > 0) << kz_magnitude_of(line[col]);
        }
    }
    free(line);
    if (!drawn.cells)
        kz_memo_keep(run->world->memo, key, summary, sizeof *summary);
    return true;
}

double kz_cell_hectares(const kz_grid *grid) {
    return kz_grid_cell_width(grid) * kz_grid_cell_height(grid) / 1e4;
}
