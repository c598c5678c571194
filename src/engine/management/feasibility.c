/* Surveys and treatments of a fixed area cost the same in every run, and a response may cost
 * nothing. So following the schedules gives the most that can be left for each entry. */
#include "engine/management/feasibility.h"

#include "engine/management/cell_choice.h"
#include "engine/management/plan_coverage.h"
#include "engine/management/surveys.h"
#include "scenario/quantity.h"
#include "world/trap_sites.h"

#include <stdlib.h>

/* What a treatment's cells cost is rounded, so a treatment this close to the budget counts as paid.
 */
static const double SLACK = 1e-6;

/* Shares of a cell times the map of its cost, without the quantities' numbers. */
typedef struct {
    bool known;
    uint64_t map_version;
    double sum, most;
    double first; /* the least of the cells that can come first */
} cover_summary;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_landscape *landscape;
    kz_plan_coverage *coverage;
    kz_plan_feasibility *feasibility;
    kz_step_events step_events;
    double budget, spent[KZ_BUDGET_SLOTS];
    bool has_surveyed;
    bool
        needs_no_survey; /* as one is switched off, so responses are not blamed for doing nothing */
    int open;            /* entries that are not yet known to act */
    cover_summary survey_areas[KZ_MAX_ENTRIES], covers[KZ_MAX_ENTRIES];
    uint64_t checked_costs;        /* the version of the last such map */
    float *shares, *ranks, *costs; /* of a row */
} dry_run;

static bool is_zero(const dry_run *self, const kz_quantity *quantity) {
    return kz_is_written_zero(quantity, self->scenario);
}

static double number_now(const dry_run *self, const kz_quantity *quantity) {
    return kz_landscape_read(self->landscape, quantity).number;
}

static bool misses_cells(const dry_run *self, const kz_treatment *treatment) {
    const kz_grid *grid = &self->world->grid;
    kz_cover path = kz_cover_of_path(treatment, grid);
    for (int row = path.first_row; row <= path.last_row && row < grid->rows; row++)
        if (kz_keep_row_near_path(&path, row, grid->cols, self->shares))
            return false;
    return path.point_count > 0;
}

/* `treatment` is NULL for a survey. */
static void measure_cover(const dry_run *self, const kz_quantity *where, const kz_quantity *cost,
                          const kz_treatment *treatment, cover_summary *summary) {
    const kz_grid *grid = &self->world->grid;
    kz_quantity_in_step reading = kz_landscape_read(self->landscape, where);
    kz_cover path = treatment ? kz_cover_of_path(treatment, grid) : (kz_cover){0};
    kz_quantity_in_step costs = kz_landscape_read(self->landscape, cost);
    if (!reading.has_map && !costs.has_map && !path.point_count) {
        *summary = (cover_summary){.sum = (double)self->world->inside_count, .most = 1, .first = 1};
        return;
    }
    bool ranked = treatment && !treatment->responds && treatment->priority == KZ_HIGHEST_FIRST &&
                  number_now(self, &treatment->ranking) > 0;
    uint64_t map_version =
        reading.map_version + 5 * costs.map_version +
        (ranked ? 3 * kz_landscape_read(self->landscape, &treatment->ranking).map_version : 0);
    if (summary->known && summary->map_version == map_version)
        return;
    *summary = (cover_summary){.known = true, .map_version = map_version};
    float top = -1;
    for (int row = 0; row < grid->rows; row++) {
        kz_landscape_map(self->landscape, where, row, 1, self->shares);
        if (path.point_count && !kz_keep_row_near_path(&path, row, grid->cols, self->shares))
            continue;
        if (ranked)
            kz_landscape_map(self->landscape, &treatment->ranking, row, 1, self->ranks);
        if (costs.has_map)
            kz_landscape_map(self->landscape, cost, row, 1, self->costs);
        for (int col = 0; col < grid->cols; col++) {
            double share = (double)self->shares[col] * (costs.has_map ? self->costs[col] : 1);
            float rank = ranked ? self->ranks[col] : 0;
            summary->sum += share;
            summary->most = share > summary->most ? share : summary->most;
            if (self->shares[col] > 0 && (rank > top || (rank == top && share < summary->first))) {
                summary->first = share;
                top = rank;
            }
        }
    }
}

static void keep_best(dry_run *self, kz_feasibility *verdict, kz_feasibility found) {
    self->open -= found.status == KZ_ACTS && verdict->status != KZ_ACTS;
    if (found.status > verdict->status ||
        (found.status == verdict->status && found.left > verdict->left))
        *verdict = found;
}

static double money_left(const dry_run *self, const kz_event *event) {
    return self->budget - self->spent[event->budget_slot];
}

/* That of a share of 1, or 0 where no budget is at stake. A budget of 0 is meant to buy nothing. */
static double price_of(const dry_run *self, const kz_quantity *where, const kz_quantity *cost) {
    return isfinite(self->budget) && self->budget > 0
               ? number_now(self, cost) * kz_cell_hectares(&self->world->grid) *
                     number_now(self, where)
               : 0;
}

static double cost_of_survey(dry_run *self, int entry, double price) {
    const kz_survey_spec *survey = &self->scenario->management->surveys[entry];
    if (survey->sites)
        return kz_price_of_traps(survey, &self->world->traps[entry], self->landscape,
                                 &self->world->grid);
    measure_cover(self, &survey->where, &survey->cost, NULL, &self->survey_areas[entry]);
    return price * self->survey_areas[entry].sum;
}

static kz_feasibility try_survey(dry_run *self, const kz_event *event) {
    const kz_survey_spec *survey = &self->scenario->management->surveys[event->entry];
    double price = price_of(self, &survey->where, &survey->cost);
    double left = money_left(self, event);
    if (price > 0 && !survey->delimits && !survey->stop_after_clear)
        self->spent[event->budget_slot] += fmin(cost_of_survey(self, event->entry, price), left);
    if (number_now(self, &survey->where) == 0)
        return (kz_feasibility){.status = KZ_OUT_OF_SEASON, .key = "where"};
    if (number_now(self, &survey->detect) == 0)
        return (kz_feasibility){.status = KZ_OUT_OF_SEASON, .key = "detect"};
    if (survey->delimits && !self->has_surveyed)
        return (kz_feasibility){.status = KZ_NO_SURVEY_BEFORE, .key = "where"};
    self->has_surveyed = true;
    if ((survey->sites && !kz_traps_can_find(survey, &self->world->traps[event->entry],
                                             self->landscape, &self->world->grid)) ||
        !kz_coverage_add_survey(self->coverage, event->entry))
        return (kz_feasibility){.status = KZ_NO_CELLS, .key = "where"};
    bool unpaid = price > 0 && left < 1e-14 * self->budget;
    return (kz_feasibility){.status = unpaid ? KZ_UNPAID : KZ_ACTS, .key = "where"};
}

/* The key that leaves the treatment without effect in this step, or NULL. */
static const char *idle_effect(const dry_run *self, const kz_treatment *treatment) {
    bool kills = !is_zero(self, &treatment->kill);
    bool removes = treatment->removes_hosts && !is_zero(self, &treatment->remove_hosts);
    if (treatment->protect_steps > 0 || treatment->scale.steps > 0 || kills == removes ||
        number_now(self, kills ? &treatment->kill : &treatment->remove_hosts) > 0)
        return NULL;
    return kills ? "kill" : "remove_hosts";
}

/* The least that it takes of what is left. It stops short by less than its most expensive cell. */
static double least_spent(const cover_summary *cover, double price, double left, bool even) {
    if (cover->sum * price <= left)
        return cover->sum * price;
    double cell = cover->most * price;
    return even ? fmin(floor(left / cell * (1 + 1e-12)) * cell, left) : fmax(left - cell, 0);
}

static kz_feasibility try_treatment(dry_run *self, const kz_event *event) {
    const kz_treatment *treatment = &self->scenario->management->treatments[event->entry];
    cover_summary *cover = &self->covers[event->entry];
    double price = treatment->release ? 0 : price_of(self, &treatment->where, &treatment->cost);
    double left = money_left(self, event);
    if (price > 0)
        measure_cover(self, &treatment->where, &treatment->cost, treatment, cover);
    bool has_costs = kz_landscape_read(self->landscape, &treatment->cost).has_map;
    if (price > 0 && !treatment->responds && !treatment->stop_after_clear)
        self->spent[event->budget_slot] += least_spent(
            cover, price, left,
            !kz_landscape_read(self->landscape, &treatment->where).has_map && !has_costs);
    const char *idle =
        number_now(self, &treatment->where) == 0 ? "where" : idle_effect(self, treatment);
    if (idle)
        return (kz_feasibility){.status = KZ_OUT_OF_SEASON, .key = idle};
    if (!kz_coverage_is_treated(self->coverage, treatment))
        return (kz_feasibility){.status = KZ_NO_CELLS, .key = "where"};
    if (treatment->responds && !self->has_surveyed)
        return (kz_feasibility){.status = KZ_NO_SURVEY_BEFORE, .key = "where"};
    if (treatment->responds && !self->needs_no_survey &&
        !kz_coverage_is_near_survey(self->coverage, treatment))
        return (kz_feasibility){.status = KZ_NO_SURVEY_NEAR, .key = "where"};
    const kz_introduction *release = treatment->release;
    bool is_even = release && !release->rate.given && !release->place.counts_from_records &&
                   !release->amount.given && !has_costs;
    double released =
        is_even && self->budget > 0 ? number_now(self, &treatment->cost) * release->count : 0;
    if (released > left * (1 + SLACK))
        return (kz_feasibility){KZ_UNPAID, "where", left, released};
    if (price * cover->first > left * (1 + SLACK))
        return (kz_feasibility){KZ_UNPAID, "where", left, price * cover->first};
    if (price * cover->most > left * (1 + SLACK))
        return (kz_feasibility){KZ_PARTLY_PAID, "where", left, price * cover->most};
    return (kz_feasibility){.status = KZ_ACTS};
}

static kz_feasibility *verdict_of(const dry_run *self, const kz_event *event) {
    return (event->is_treatment ? self->feasibility->treatments : self->feasibility->surveys) +
           event->entry;
}

/* A run would find this too, but only when the entry comes due. */
static bool check_costs(dry_run *self, const kz_event *event, kz_error *error) {
    const kz_management *plan = self->scenario->management;
    const kz_grid *grid = &self->world->grid;
    if (!event->is_treatment && plan->surveys[event->entry].sites)
        return true;
    const kz_quantity *cost = event->is_treatment ? &plan->treatments[event->entry].cost
                                                  : &plan->surveys[event->entry].cost;
    kz_quantity_in_step reading = kz_landscape_read(self->landscape, cost);
    if (!reading.has_map || reading.number == 0 || reading.map_version == self->checked_costs)
        return true;
    self->checked_costs = reading.map_version;
    float least = INFINITY;
    float most = 0;
    for (int row = 0; row < grid->rows; row++) {
        kz_landscape_map(self->landscape, cost, row, 1, self->costs);
        for (int col = 0; col < grid->cols; col++) {
            float value = self->costs[col];
            least = value > 0 && value < least ? value : least;
            most = value > most ? value : most;
        }
    }
    return kz_costs_fit(cost, reading.number, least, most, error);
}

static bool has_idle_response(const dry_run *self) {
    const kz_management *plan = self->scenario->management;
    for (int i = 0; i < plan->treatment_count; i++)
        if (plan->treatments[i].responds && self->feasibility->treatments[i].status != KZ_ACTS)
            return true;
    for (int i = 0; i < plan->survey_count; i++)
        if (plan->surveys[i].delimits && self->feasibility->surveys[i].status != KZ_ACTS)
            return true;
    return false;
}

/* Going to a step may read files, so those that cannot tell anything new are passed over. */
static bool matters(const dry_run *self) {
    for (int i = 0; i < self->step_events.count; i++)
        if (self->scenario->management->budget.yearly || has_idle_response(self) ||
            verdict_of(self, &self->step_events.events[i])->status != KZ_ACTS)
            return true;
    return false;
}

static bool try_step(dry_run *self, int step, kz_error *error) {
    if (!kz_step_events_fill(&self->step_events, self->scenario, step, error))
        return false;
    for (int slot = 0; slot < KZ_BUDGET_SLOTS; slot++)
        if (self->step_events.renewed_slots >> slot & 1)
            self->spent[slot] = 0;
    if (!matters(self))
        return true;
    if (step <= self->scenario->steps && !kz_landscape_seek(self->landscape, step, error))
        return false;
    for (int i = 0; i < self->step_events.count; i++) {
        const kz_event *event = &self->step_events.events[i];
        if (!check_costs(self, event, error))
            return false;
        keep_best(self, verdict_of(self, event),
                  (event->is_treatment ? try_treatment : try_survey)(self, event));
    }
    return true;
}

static kz_feasibility initial_verdict(dry_run *self, bool switched_off) {
    self->open += !switched_off;
    return (kz_feasibility){.status = switched_off ? KZ_ACTS : KZ_NEVER_DUE, .key = "where"};
}

static void initialise(dry_run *self) {
    const kz_management *plan = self->scenario->management;
    for (int i = 0; i < plan->survey_count; i++) {
        bool off =
            is_zero(self, &plan->surveys[i].where) || is_zero(self, &plan->surveys[i].detect);
        self->feasibility->surveys[i] = initial_verdict(self, off);
        self->has_surveyed |= off;
        self->needs_no_survey |= off;
    }
    for (int i = 0; i < plan->treatment_count; i++) {
        const kz_treatment *treatment = &plan->treatments[i];
        bool harmless = is_zero(self, &treatment->kill) && treatment->protect_steps == 0 &&
                        treatment->scale.steps == 0 &&
                        (!treatment->removes_hosts || is_zero(self, &treatment->remove_hosts));
        if (treatment->release)
            harmless = treatment->release->count == 0;
        self->feasibility->treatments[i] =
            initial_verdict(self, harmless || is_zero(self, &treatment->where));
    }
}

bool kz_find_feasibility(kz_plan_feasibility *feasibility, const kz_scenario *scenario,
                         const kz_world *world, int last_step, kz_error *error) {
    const kz_management *plan = scenario->management;
    dry_run self = {scenario, world, .feasibility = feasibility,
                    .budget = kz_period_budget(&plan->budget)};
    /* A forecast's records give responses something to act on from the start. */
    self.has_surveyed = self.needs_no_survey = world->fitted;
    initialise(&self);
    if (self.open == 0)
        return true;
    bool ok = (self.landscape = kz_landscape_open(scenario, world, error)) &&
              (self.coverage = kz_plan_coverage_open(scenario, world, self.landscape, error)) &&
              (self.shares = kz_allocate((size_t)world->grid.cols, sizeof(float), error)) &&
              (self.ranks = kz_allocate((size_t)world->grid.cols, sizeof(float), error)) &&
              (self.costs = kz_allocate((size_t)world->grid.cols, sizeof(float), error));
    for (int step = 0; ok && self.open > 0 && step <= last_step; step++)
        ok = try_step(&self, step, error);
    for (int i = 0; ok && i < plan->treatment_count; i++)
        if (!is_zero(&self, &plan->treatments[i].where) &&
            misses_cells(&self, &plan->treatments[i]))
            feasibility->treatments[i] =
                (kz_feasibility){.status = KZ_MISSES_CELLS, .key = "where"};
    kz_plan_coverage_close(self.coverage);
    kz_landscape_close(self.landscape);
    free(self.step_events.events);
    free(self.shares);
    free(self.ranks);
    free(self.costs);
    return ok;
}
