/* Management's place in a step, and what its surveys, treatments and appraisals share. */
#include "engine/manager.h"

#include <stdlib.h>

_Static_assert((int)KZ_MAX_RESPONSES == (int)KZ_RESPONSE_SLOTS, "a survey feeds every response");
_Static_assert((int)KZ_MAX_PATH_POINTS == (int)KZ_PATH_SLOTS, "a pass holds a whole path");
_Static_assert((int)KZ_MAX_ZONE_CODES < (int)KZ_BINS, "each code has a bin");

bool kz_is_rationed(const kz_management *plan, const kz_treatment *treatment) {
    return isfinite(plan->budget.amount) && treatment->cost_per_ha > 0;
}

int kz_rank_bits(const kz_management *plan, const kz_treatment *treatment, kz_type finds) {
    if (!kz_is_rationed(plan, treatment) || treatment->priority == KZ_RANDOM_FIRST)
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

bool kz_run_accounts(kz_run *run, kz_account *accounts, kz_error *error) {
    if (!run->manager)
        return true;
    size_t bytes = ((size_t)run->step + 1) * run->manager->account_count * sizeof *accounts;
    run->backend->download(run->backend, accounts, bytes, run->manager->accounts, bytes, bytes, 1);
    return kz_backend_is_sound(run->backend, error);
}

kz_management_pass *kz_begin_entry(kz_run *run, int entry) {
    kz_manager *manager = run->manager;
    double budget = manager->plan->budget.amount;
    manager->pass = (kz_management_pass){
        .purse = {budget, isfinite(budget) ? nextafter(budget, INFINITY) - budget : 0,
                  manager->spent, &kz_accounts_now(run)[KZ_ACCOUNT_COST].amount},
        .community = run->pass.community,
    };
    /* The counter has no room for both an entry and a stage, so the entry goes into the key. */
    manager->pass.community.random.seed ^= (uint64_t)entry * 0x9E3779B97F4A7C15U;
    return &manager->pass;
}

void kz_run_management(kz_run *run, kz_management_kind kind, const uint8_t *only) {
    kz_management_pass *pass = &run->manager->pass;
    const kz_shape *shape = &run->state.shape;
    pass->kind = kind;
    pass->only = only;
    pass->extent =
        kind == KZ_MANAGE_WIDEN
            ? kz_shape_of((kz_tile_count(shape) - 1) / KZ_TILE_COLS + 1, KZ_TILE_COLS, false)
            : *shape;
    run->backend->manage(run->backend, pass);
    pass->totals = (kz_totals){0};
}

bool kz_figures_of(kz_run *run, const kz_quantity *quantity, kz_map_figures *figures,
                   kz_error *error) {
    const kz_grid *grid = &run->world->grid;
    kz_reading reading = kz_landscape_read(run->landscape, quantity);
    if (!reading.has_map || reading.number == 0) {
        *figures = (kz_map_figures){.sum = (double)run->world->inside_count, .most = 1};
        return true;
    }
    if (figures->known && figures->edition == reading.edition)
        return true;
    float *line = kz_allocate((size_t)grid->cols, sizeof *line, error);
    if (!line)
        return false;
    *figures = (kz_map_figures){true, reading.edition, 0, 0};
    for (int row = 0; row < grid->rows; row++) {
        kz_landscape_map(run->landscape, quantity, row, 1, line);
        for (int col = 0; col < grid->cols; col++) {
            figures->sum += line[col];
            figures->most = line[col] > figures->most ? line[col] : figures->most;
        }
    }
    free(line);
    return true;
}

double kz_cell_hectares(const kz_grid *grid) {
    return kz_grid_cell_width(grid) * kz_grid_cell_height(grid) / 1e4;
}

/* Step 0 belongs to the year of update 1. */
static int budget_period(const kz_run *run, int step) {
    const kz_budget *budget = &run->manager->plan->budget;
    if (!budget->yearly)
        return step;
    kz_civil day = kz_civil_of(kz_first_day(&run->scenario->calendar, step > 0 ? step : 1));
    return day.year - (day.month < budget->year_starts);
}

bool kz_manage(kz_run *run, kz_error *error) {
    kz_manager *manager = run->manager;
    if (!manager)
        return true;
    if (isfinite(manager->plan->budget.amount) &&
        budget_period(run, run->step) != budget_period(run, run->step - 1))
        run->backend->clear(run->backend, manager->spent, sizeof *manager->spent);
    return kz_survey_population(run, error) && kz_treat_population(run, error);
}
