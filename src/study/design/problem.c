#include "study/design/problem.h"

#include "world/layers/landscape.h"

#include <stdlib.h>

enum { MOST_VISITS = 10000 };

static bool list_visits(kz_design_problem *self, const kz_scenario *scenario, kz_error *error) {
    const kz_design_spec *spec = self->spec;
    if (!(self->visit_steps = kz_allocate(MOST_VISITS, sizeof(int), error)) ||
        !(self->visit_kinds = kz_allocate(MOST_VISITS, sizeof(int), error)))
        return false;
    for (int step = 0; step <= scenario->steps; step++)
        for (int cursor = 0; kz_next_occasion(&spec->schedule, &scenario->calendar, step, &cursor,
                                              &(kz_period){0});) {
            if (self->visit_count == MOST_VISITS)
                return kz_refuse(error, "%s: its schedule has more than %d visits", spec->source,
                                 MOST_VISITS);
            self->visit_steps[self->visit_count++] = step;
        }
    if (!self->visit_count)
        return kz_refuse(error,
                         "%s: none of the run's %d steps is on its schedule. Change the schedule "
                         "or its bounds, or run for longer",
                         spec->source, scenario->steps);
    int fitted = self->world->start ? self->world->start->step : 0;
    return !fitted || self->visit_steps[0] > fitted ||
           kz_refuse(error,
                     "%s: its first visit is in step %d, but the calibration knows the past up to "
                     "step %d. Begin later, with `from` or `from_step`",
                     spec->source, self->visit_steps[0], fitted);
}

static double value_at(const kz_design_problem *self, const kz_landscape *landscape,
                       const kz_quantity *quantity, size_t candidate) {
    double value = 0;
    kz_landscape_values(landscape, quantity, self->candidates.cells[candidate], 1, &value);
    return value;
}

static bool read_detectability(kz_design_problem *self, const kz_landscape *landscape, int visit,
                               kz_error *error) {
    kz_quantity_in_step now = kz_landscape_read(landscape, &self->spec->detect);
    kz_detectability *detect = self->detectabilities;
    const kz_detectability *end = detect + self->detectability_count;
    while (detect < end && (detect->number != now.number || detect->map_version != now.map_version))
        detect++;
    self->visit_kinds[visit] = (int)(detect - self->detectabilities);
    if (detect < end)
        return true;
    self->detectability_count++;
    *detect = (kz_detectability){now.number, .map_version = now.map_version};
    size_t count = now.has_map ? self->candidates.count : kz_falloff_size(&self->falloff);
    float *values = *(now.has_map ? &detect->values : &detect->hazards) =
        kz_allocate(count, sizeof *values, error);
    for (size_t i = 0; values && i < count; i++)
        values[i] = now.has_map ? (float)value_at(self, landscape, &self->spec->detect, i)
                                : kz_hazard_of_chance((float)now.number * self->falloff.factors[i]);
    return values;
}

static bool add_costs(kz_design_problem *self, const kz_landscape *landscape, kz_error *error) {
    kz_quantity_in_step now = kz_landscape_read(landscape, &self->spec->cost);
    size_t count = self->candidates.count;
    if (!now.has_map) {
        self->cost += now.number;
        return true;
    }
    if (!self->costs && !(self->costs = kz_allocate(count, sizeof *self->costs, error)))
        return false;
    for (size_t i = 0; i < count; i++)
        self->costs[i] += value_at(self, landscape, &self->spec->cost, i);
    return true;
}

static bool read_visits(kz_design_problem *self, const kz_scenario *scenario, kz_error *error) {
    kz_landscape *landscape = kz_landscape_open(scenario, self->world, error);
    bool ok = landscape && (self->detectabilities = kz_allocate((size_t)self->visit_count,
                                                                sizeof(kz_detectability), error));
    for (int visit = 0; ok && visit < self->visit_count; visit++)
        ok = kz_landscape_seek(landscape, self->visit_steps[visit], error) &&
             read_detectability(self, landscape, visit, error) && add_costs(self, landscape, error);
    for (size_t i = 0; ok && self->costs && i < self->candidates.count; i++)
        self->costs[i] += self->cost;
    kz_landscape_close(landscape);
    bool detects = false;
    for (int i = 0; ok && i < self->detectability_count; i++)
        detects |= self->detectabilities[i].number > 0;
    return ok &&
           (detects || kz_refuse(error, "%s: its `detect` is 0 at every visit of its schedule",
                                 self->spec->source));
}

static bool check_budget(const kz_design_problem *self, kz_error *error) {
    const kz_design_spec *spec = self->spec;
    double least = INFINITY;
    double sum = 0;
    for (size_t i = 0; !spec->traps && i < self->candidates.count; i++) {
        least = fmin(least, kz_cost_of_site(self, i));
        sum += kz_cost_of_site(self, i);
    }
    if (spec->traps)
        return true;
    if (least > kz_design_room(self))
        return kz_refuse(error,
                         "%s: the budget of %.6g pays for no trap, as the cheapest costs %.6g for "
                         "its %d visit%s",
                         spec->source, spec->budget, least, self->visit_count,
                         self->visit_count == 1 ? "" : "s");
    return (double)self->candidates.count * fmin(spec->budget / sum, 1) <= KZ_MAX_DESIGN_TRAPS ||
           kz_refuse(error, "%s: the budget pays for more than %d traps, which is the limit",
                     spec->source, KZ_MAX_DESIGN_TRAPS);
}

bool kz_design_problem_open(kz_design_problem *problem, const kz_scenario *scenario,
                            const kz_world *world, const kz_fitted_start *fitted,
                            const kz_notes *notes, kz_error *error) {
    *problem = (kz_design_problem){scenario->design, .world = world};
    if (kz_grid_cells(&world->grid) >= UINT32_MAX)
        return kz_refuse(error, "%s: the grid has over 2^32 cells, which is the limit",
                         problem->spec->source);
    return list_visits(problem, scenario, error) &&
           kz_find_known_cells(problem, scenario, fitted, error) &&
           kz_list_candidates(problem, notes, error) &&
           kz_falloff_open(&problem->falloff, problem->spec->half_distance, &world->grid,
                           scenario->grid.wrap, error) &&
           read_visits(problem, scenario, error) && check_budget(problem, error);
}

void kz_design_problem_close(kz_design_problem *problem) {
    for (int i = 0; i < problem->detectability_count; i++) {
        free(problem->detectabilities[i].values);
        free(problem->detectabilities[i].hazards);
    }
    free(problem->detectabilities);
    free(problem->visit_steps);
    free(problem->visit_kinds);
    free(problem->known);
    free((void *)problem->points);
    free(problem->costs);
    kz_cell_list_free(&problem->candidates);
    kz_falloff_close(&problem->falloff);
}

void kz_place_of_site(const kz_design_problem *problem, size_t candidate, double *x, double *y) {
    const kz_grid *grid = &problem->world->grid;
    uint32_t cell = problem->candidates.cells[candidate];
    const kz_record *point = problem->points ? problem->points[candidate] : NULL;
    *x = point ? point->x : kz_grid_x(grid, (int)(cell % (uint32_t)grid->cols));
    *y = point ? point->y : kz_grid_y(grid, (int)(cell / (uint32_t)grid->cols));
}

bool kz_sites_allocate(kz_sites *sites, const kz_design_problem *problem, kz_error *error) {
    size_t most = problem->spec->traps ? (size_t)problem->spec->traps : KZ_MAX_DESIGN_TRAPS;
    *sites = (kz_sites){kz_allocate(most, sizeof(uint32_t), error), 0};
    return sites->candidates;
}
