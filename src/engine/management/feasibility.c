/* Surveys and treatments of a fixed area cost the same in every run, and a response may cost
 * nothing. So following the schedules gives the most that can be left for each entry. */
#include "engine/management/feasibility.h"

#include "engine/management/plan_coverage.h"
#include "scenario/quantity.h"

#include <stdlib.h>

/* What a treatment's cells cost is rounded, so doubt goes in its favour. */
static const double SLACK = 1e-6;

/* Shares of a cell, without the quantity's number. */
typedef struct {
    bool known;
    uint64_t edition;
    double sum, most;
    double first; /* the least of the cells that can come first */
} cover_figures;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_landscape *landscape;
    kz_plan_ground *ground;
    kz_prospects *prospects;
    kz_agenda agenda;
    double budget, spent[KZ_BUDGET_SLOTS];
    bool informed;
    bool survey_is_off; /* which excuses the responses */
    int open;           /* entries that are not yet known to act */
    cover_figures efforts[KZ_MAX_ENTRIES], covers[KZ_MAX_ENTRIES];
    float *shares, *ranks; /* of a row */
} rehearsal;

static bool is_zero(const rehearsal *self, const kz_quantity *quantity) {
    return kz_is_written_zero(quantity, self->scenario);
}

static double number_now(const rehearsal *self, const kz_quantity *quantity) {
    return kz_landscape_read(self->landscape, quantity).number;
}

static bool misses_cells(const rehearsal *self, const kz_treatment *treatment) {
    const kz_grid *grid = &self->world->grid;
    kz_cover path = kz_cover_of_path(treatment, grid);
    for (int row = path.first_row; row <= path.last_row && row < grid->rows; row++)
        if (kz_keep_row_near_path(&path, row, grid->cols, self->shares))
            return false;
    return path.point_count > 0;
}

/* `treatment` is NULL for a survey. */
static void measure_cover(const rehearsal *self, const kz_quantity *where,
                          const kz_treatment *treatment, cover_figures *figures) {
    const kz_grid *grid = &self->world->grid;
    kz_reading reading = kz_landscape_read(self->landscape, where);
    kz_cover path = treatment ? kz_cover_of_path(treatment, grid) : (kz_cover){0};
    if (!reading.has_map && !path.point_count) {
        *figures = (cover_figures){.sum = (double)self->world->inside_count, .most = 1, .first = 1};
        return;
    }
    bool ranked = treatment && !treatment->responds && treatment->priority == KZ_HIGHEST_FIRST &&
                  number_now(self, &treatment->ranking) > 0;
    uint64_t edition =
        reading.edition +
        (ranked ? 3 * kz_landscape_read(self->landscape, &treatment->ranking).edition : 0);
    if (figures->known && figures->edition == edition)
        return;
    *figures = (cover_figures){.known = true, .edition = edition};
    float top = -1;
    for (int row = 0; row < grid->rows; row++) {
        kz_landscape_map(self->landscape, where, row, 1, self->shares);
        if (path.point_count && !kz_keep_row_near_path(&path, row, grid->cols, self->shares))
            continue;
        if (ranked)
            kz_landscape_map(self->landscape, &treatment->ranking, row, 1, self->ranks);
        for (int col = 0; col < grid->cols; col++) {
            double share = self->shares[col];
            float rank = ranked ? self->ranks[col] : 0;
            figures->sum += share;
            figures->most = share > figures->most ? share : figures->most;
            if (share > 0 && (rank > top || (rank == top && share < figures->first))) {
                figures->first = share;
                top = rank;
            }
        }
    }
}

static void improve(rehearsal *self, kz_prospect *prospect, kz_prospect found) {
    self->open -= found.outlook == KZ_ACTS && prospect->outlook != KZ_ACTS;
    if (found.outlook > prospect->outlook ||
        (found.outlook == prospect->outlook && found.left > prospect->left))
        *prospect = found;
}

static double money_left(const rehearsal *self, const kz_event *event) {
    return self->budget - self->spent[event->budget_slot];
}

/* That of a share of 1, or 0 where no budget is at stake. A budget of 0 is meant to buy nothing. */
static double price_of(const rehearsal *self, const kz_quantity *where, double cost_per_ha) {
    return isfinite(self->budget) && self->budget > 0
               ? cost_per_ha * kz_cell_hectares(&self->world->grid) * number_now(self, where)
               : 0;
}

static kz_prospect try_survey(rehearsal *self, const kz_event *event) {
    const kz_survey_spec *survey = &self->scenario->management->surveys[event->entry];
    double price = price_of(self, &survey->where, survey->cost_per_ha);
    double left = money_left(self, event);
    if (price > 0) {
        measure_cover(self, &survey->where, NULL, &self->efforts[event->entry]);
        self->spent[event->budget_slot] += fmin(price * self->efforts[event->entry].sum, left);
    }
    if (number_now(self, &survey->where) == 0)
        return (kz_prospect){.outlook = KZ_OUT_OF_SEASON, .key = "where"};
    if (number_now(self, &survey->detect) == 0)
        return (kz_prospect){.outlook = KZ_OUT_OF_SEASON, .key = "detect"};
    self->informed = true;
    if (!kz_ground_search(self->ground, event->entry))
        return (kz_prospect){.outlook = KZ_NO_GROUND, .key = "where"};
    bool unpaid = price > 0 && left < 1e-14 * self->budget;
    return (kz_prospect){.outlook = unpaid ? KZ_UNPAID : KZ_ACTS, .key = "where"};
}

/* The key that leaves the treatment without effect in this step, or NULL. */
static const char *idle_effect(const rehearsal *self, const kz_treatment *treatment) {
    bool kills = !is_zero(self, &treatment->kill);
    bool removes = treatment->removes_hosts && !is_zero(self, &treatment->remove_hosts);
    if (treatment->protect_steps > 0 || kills == removes ||
        number_now(self, kills ? &treatment->kill : &treatment->remove_hosts) > 0)
        return NULL;
    return kills ? "kill" : "remove_hosts";
}

/* The least that it takes of what is left. It stops short by less than its dearest cell. */
static double least_spent(const cover_figures *cover, double price, double left, bool even) {
    if (cover->sum * price <= left)
        return cover->sum * price;
    double cell = cover->most * price;
    return even ? fmin(floor(left / cell * (1 + 1e-12)) * cell, left) : fmax(left - cell, 0);
}

static kz_prospect try_treatment(rehearsal *self, const kz_event *event) {
    const kz_treatment *treatment = &self->scenario->management->treatments[event->entry];
    cover_figures *cover = &self->covers[event->entry];
    double price = price_of(self, &treatment->where, treatment->cost_per_ha);
    double left = money_left(self, event);
    if (price > 0)
        measure_cover(self, &treatment->where, treatment, cover);
    if (price > 0 && !treatment->responds)
        self->spent[event->budget_slot] += least_spent(
            cover, price, left, !kz_landscape_read(self->landscape, &treatment->where).has_map);
    const char *idle =
        number_now(self, &treatment->where) == 0 ? "where" : idle_effect(self, treatment);
    if (idle)
        return (kz_prospect){.outlook = KZ_OUT_OF_SEASON, .key = idle};
    if (!kz_ground_is_treated(self->ground, treatment))
        return (kz_prospect){.outlook = KZ_NO_GROUND, .key = "where"};
    if (treatment->responds && !self->informed)
        return (kz_prospect){.outlook = KZ_UNINFORMED, .key = "where"};
    if (treatment->responds && !self->survey_is_off &&
        !kz_ground_is_answered(self->ground, treatment))
        return (kz_prospect){.outlook = KZ_UNSEARCHED, .key = "where"};
    if (price * cover->first > left * (1 + SLACK))
        return (kz_prospect){KZ_UNPAID, "where", left, price * cover->first};
    if (price * cover->most > left * (1 + SLACK))
        return (kz_prospect){KZ_PARTLY_PAID, "where", left, price * cover->most};
    return (kz_prospect){.outlook = KZ_ACTS};
}

static kz_prospect *prospect_of(const rehearsal *self, const kz_event *event) {
    return (event->is_treatment ? self->prospects->treatments : self->prospects->surveys) +
           event->entry;
}

static bool has_idle_response(const rehearsal *self) {
    const kz_management *plan = self->scenario->management;
    for (int i = 0; i < plan->treatment_count; i++)
        if (plan->treatments[i].responds && self->prospects->treatments[i].outlook != KZ_ACTS)
            return true;
    return false;
}

/* Going to a step may read files, so those that cannot tell anything new are passed over. */
static bool matters(const rehearsal *self) {
    for (int i = 0; i < self->agenda.count; i++)
        if (self->scenario->management->budget.yearly || has_idle_response(self) ||
            prospect_of(self, &self->agenda.events[i])->outlook != KZ_ACTS)
            return true;
    return false;
}

static bool try_step(rehearsal *self, int step, kz_error *error) {
    if (!kz_agenda_fill(&self->agenda, self->scenario, step, error))
        return false;
    for (int slot = 0; slot < KZ_BUDGET_SLOTS; slot++)
        if (self->agenda.renewed_slots >> slot & 1)
            self->spent[slot] = 0;
    if (!matters(self))
        return true;
    if (step <= self->scenario->steps && !kz_landscape_seek(self->landscape, step, error))
        return false;
    for (int i = 0; i < self->agenda.count; i++) {
        const kz_event *event = &self->agenda.events[i];
        improve(self, prospect_of(self, event),
                (event->is_treatment ? try_treatment : try_survey)(self, event));
    }
    return true;
}

static kz_prospect at_outset(rehearsal *self, bool switched_off) {
    self->open += !switched_off;
    return (kz_prospect){.outlook = switched_off ? KZ_ACTS : KZ_NEVER_DUE, .key = "where"};
}

static void set_out(rehearsal *self) {
    const kz_management *plan = self->scenario->management;
    for (int i = 0; i < plan->survey_count; i++) {
        bool off =
            is_zero(self, &plan->surveys[i].where) || is_zero(self, &plan->surveys[i].detect);
        self->prospects->surveys[i] = at_outset(self, off);
        self->informed |= off;
        self->survey_is_off |= off;
    }
    for (int i = 0; i < plan->treatment_count; i++) {
        const kz_treatment *treatment = &plan->treatments[i];
        bool harmless = is_zero(self, &treatment->kill) && treatment->protect_steps == 0 &&
                        (!treatment->removes_hosts || is_zero(self, &treatment->remove_hosts));
        self->prospects->treatments[i] =
            at_outset(self, harmless || is_zero(self, &treatment->where));
    }
}

bool kz_find_prospects(kz_prospects *prospects, const kz_scenario *scenario, const kz_world *world,
                       int last_step, kz_error *error) {
    const kz_management *plan = scenario->management;
    rehearsal self = {scenario, world, .prospects = prospects,
                      .budget = kz_period_budget(&plan->budget)};
    set_out(&self);
    if (self.open == 0)
        return true;
    bool ok = (self.landscape = kz_landscape_open(scenario, world, error)) &&
              (self.ground = kz_plan_ground_open(scenario, world, self.landscape, error)) &&
              (self.shares = kz_allocate((size_t)world->grid.cols, sizeof(float), error)) &&
              (self.ranks = kz_allocate((size_t)world->grid.cols, sizeof(float), error));
    for (int step = 0; ok && self.open > 0 && step <= last_step; step++)
        ok = try_step(&self, step, error);
    for (int i = 0; ok && i < plan->treatment_count; i++)
        if (!is_zero(&self, &plan->treatments[i].where) &&
            misses_cells(&self, &plan->treatments[i]))
            prospects->treatments[i] = (kz_prospect){.outlook = KZ_MISSES_CELLS, .key = "where"};
    kz_plan_ground_close(self.ground);
    kz_landscape_close(self.landscape);
    free(self.agenda.events);
    free(self.shares);
    free(self.ranks);
    return ok;
}
