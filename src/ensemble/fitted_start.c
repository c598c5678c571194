#include "ensemble/fitted_start.h"

#include "base/text.h"
#include "ensemble/same_run.h"
#include "scenario/management.h"
#include "scenario/schema/document.h"
#include "world/observed.h"

#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_SIZE = 256, WHEN_SIZE = 32 };

static void name_stage(const kz_stage *stage, char name[NAME_SIZE]) {
    snprintf(name, NAME_SIZE, "abundance%s%s", stage->name ? "_" : "",
             stage->name ? stage->name : "");
}

static bool kills_hosts(const kz_scenario *scenario) {
    bool kills = scenario->management && scenario->management->removes_hosts;
    for (int stage = 0; stage < scenario->population.stage_count; stage++)
        kills |= scenario->population.stages[stage].kills_host;
    return kills;
}

static bool name_maps(kz_fitted_states *states, const kz_scenario *scenario, kz_error *error) {
    const kz_population *population = &scenario->population;
    states->map_count = population->stage_count + kills_hosts(scenario);
    bool ok = (states->map_names =
                   (char **)kz_allocate((size_t)states->map_count, sizeof(char *), error));
    for (int map = 0; ok && map < states->map_count; map++) {
        char name[NAME_SIZE] = KZ_HOSTS_KILLED_NAME;
        if (map < population->stage_count)
            name_stage(&population->stages[map], name);
        ok = (states->map_names[map] = kz_copy_text(name, error));
    }
    return ok;
}

static bool sum_start(const kz_scenario *scenario, const kz_world *world, uint32_t *checksum,
                      kz_error *error) {
    uint8_t *marks = kz_starting_cells(scenario, world, error);
    *checksum = marks ? libdeflate_crc32(0, marks, kz_grid_cells(&world->grid)) : 0;
    bool ok = marks;
    free(marks);
    return ok;
}

static bool acts_by(const kz_schedule *schedule, const kz_calendar *calendar, int last) {
    for (int step = 0; step <= last; step++)
        if (kz_is_scheduled(schedule, calendar, step))
            return true;
    return false;
}

/* Each gets the number of entries up to the last that acts by the step. */
static void count_past(const kz_scenario *scenario, int step, int *surveys, int *treatments) {
    const kz_management *plan = scenario->management;
    *surveys = *treatments = 0;
    for (int i = 0; plan && i < plan->survey_count; i++)
        if (acts_by(&plan->surveys[i].schedule, &scenario->calendar, step))
            *surveys = i + 1;
    for (int i = 0; plan && i < plan->treatment_count; i++)
        if (acts_by(&plan->treatments[i].schedule, &scenario->calendar, step))
            *treatments = i + 1;
}

bool kz_fitted_states_begin(kz_fitted_states *states, const kz_scenario *scenario,
                            const kz_world *world, int step, kz_error *error) {
    const kz_calendar *calendar = &scenario->calendar;
    states->step = step;
    states->next_day = calendar->given ? kz_first_day(calendar, step + 1) : KZ_NO_DATE;
    count_past(scenario, step, &states->surveys, &states->treatments);
    return kz_grid_copy(&states->grid, &world->grid, error) && name_maps(states, scenario, error) &&
           sum_start(scenario, world, &states->start_checksum, error);
}

static bool has_hosts_killed(const kz_fitted_states *states) {
    return strcmp(states->map_names[states->map_count - 1], KZ_HOSTS_KILLED_NAME) == 0;
}

static size_t first_entry_from(const kz_fitted_states *states, int state, int64_t cell) {
    size_t first = state ? states->ends[state - 1] : 0;
    for (size_t last = states->ends[state]; first < last;) {
        size_t middle = (first + last) / 2;
        if (states->cells[middle] < cell)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

static void fill(const void *context, int replicate, int stage, int first_row, int rows,
                 uint32_t *counts) {
    const kz_fitted_start *self = context;
    const kz_fitted_states *states = self->states;
    int state = states->of_sample[self->samples[replicate % self->count]];
    int64_t cols = states->grid.cols;
    int64_t top = first_row - self->first_row;
    size_t maps = (size_t)states->map_count;
    size_t map = stage == KZ_HOSTS_KILLED ? maps - 1 : (size_t)stage;
    size_t end = first_entry_from(states, state, (top + rows) * cols);
    for (size_t entry = first_entry_from(states, state, top * cols); entry < end; entry++) {
        int64_t row = states->cells[entry] / cols - top;
        int64_t col = states->cells[entry] % cols + self->first_col;
        if (col >= 0 && col < self->cols)
            counts[row * self->cols + col] = states->counts[entry * maps + map];
    }
}

void kz_fitted_start_init(kz_fitted_start *self, const kz_fitted_states *states, const int *samples,
                          int count) {
    *self =
        (kz_fitted_start){{fill, self, .step = states->step,
                           .has_hosts_killed = has_hosts_killed(states), .has_known_counts = true},
                          states,
                          samples,
                          count,
                          .cols = states->grid.cols};
}

static bool has_stages_of(const kz_fitted_states *states, const kz_population *population) {
    bool same = states->map_count - has_hosts_killed(states) == population->stage_count;
    for (int stage = 0; same && population->stage_count > 1 && stage < population->stage_count;
         stage++) {
        char name[NAME_SIZE];
        name_stage(&population->stages[stage], name);
        same = strcmp(name, states->map_names[stage]) == 0;
    }
    return same;
}

/* Without a place on Earth, a map of another size is another landscape. */
static bool place_on_grid(kz_fitted_start *self, const kz_grid *grid) {
    const kz_grid *own = &self->states->grid;
    return kz_grid_same(grid, own) ||
           (grid->crs && own->crs &&
            kz_grid_aligned(grid, own, &self->first_row, &self->first_col) &&
            self->first_row < grid->rows && self->first_row + own->rows > 0 &&
            self->first_col < grid->cols && self->first_col + own->cols > 0);
}

static bool is_dated(const kz_fitted_states *states, const kz_scenario *scenario) {
    return scenario->calendar.given && states->next_day != KZ_NO_DATE;
}

/* The step that ends nearest to the states' date. Without dates, a scenario shares the
 * calibration's steps if it has its last observation or its first cells, and else it follows them.
 */
static bool find_step(const kz_fitted_states *states, const kz_scenario *scenario,
                      const kz_world *world, int *step, kz_error *error) {
    const kz_calendar *calendar = &scenario->calendar;
    if (is_dated(states, scenario)) {
        *step = (int)fmax(kz_step_of(calendar, states->next_day) - 1, 0);
        *step += states->next_day - kz_first_day(calendar, *step + 1) >
                 kz_first_day(calendar, *step + 2) - states->next_day;
        return true;
    }
    uint32_t checksum = 0;
    if (!sum_start(scenario, world, &checksum, error))
        return false;
    bool shares = scenario->population.introduction_count && checksum == states->start_checksum;
    for (int i = 0; scenario->population.introduction_count && i < scenario->observation_count; i++)
        shares |= !scenario->observations[i].entry->validate &&
                  scenario->observations[i].step == states->step;
    *step = shares ? states->step : 0;
    return true;
}

static bool varies_plan(const kz_priors *priors) {
    for (int i = 0; i < priors->count; i++) {
        char group[NAME_SIZE];
        snprintf(group, sizeof group, "%.*s", (int)strcspn(priors->keys[i], ".["), priors->keys[i]);
        if (kz_is_among(group, "treatments|surveys|budget"))
            return true;
    }
    return false;
}

/* Why the states would undo what the scenario asks of the steps before them, or NULL. */
static const char *find_other_past(const kz_fitted_states *states, const kz_result *file,
                                   const kz_scenario *scenario, const kz_world *world, int step) {
    const kz_value *group = kz_value_find(scenario->document->root, "posterior");
    const kz_value *except = group ? kz_value_find(group, "except") : NULL;
    if (except && except->count)
        return "`posterior.except` changes what happens before then";
    if (!kz_grid_same(&states->grid, &world->grid))
        return "the run begins earlier, on another part of the map";
    int surveys = 0;
    int treatments = 0;
    count_past(scenario, step, &surveys, &treatments);
    const char *text = file->header.scenario;
    bool same = surveys == states->surveys && treatments == states->treatments &&
                !varies_plan(&scenario->optimise.parameters) &&
                !varies_plan(&scenario->sweep.parameters) && !scenario->optimise.budgets.count;
    return (!treatments && !states->treatments) ||
                   (same && kz_has_same_entries(text, scenario, "treatments", treatments) &&
                    kz_has_same_entries(text, scenario, "surveys", surveys) &&
                    kz_has_same_entries(text, scenario, "budget", KZ_ALL_ENTRIES))
               ? NULL
               : "the treatments until then may differ from the calibration's";
}

static void add_known_cells(const kz_fitted_start *self, const kz_scenario *scenario,
                            kz_world *world) {
    const kz_fitted_states *states = self->states;
    const kz_grid *grid = &world->grid;
    for (int i = 0; i < scenario->observation_count; i++) {
        const kz_observation *observation = &scenario->observations[i];
        if (observation->entry->baseline.given ||
            (self->start.step && observation->step <= self->start.step))
            continue;
        for (size_t known = 0; known < states->known_count; known++) {
            int row = (int)(states->known[known] / (uint32_t)states->grid.cols) + self->first_row;
            int col = (int)(states->known[known] % (uint32_t)states->grid.cols) + self->first_col;
            if (row >= 0 && row < grid->rows && col >= 0 && col < grid->cols)
                kz_add_to_baseline(world, i, (size_t)row * (size_t)grid->cols + (size_t)col);
        }
    }
}

static void announce(const kz_fitted_start *self, const kz_scenario *scenario, const char *path,
                     const char *when, const kz_notes *notes) {
    if (self->start.step)
        kz_note(notes, KZ_NOTE,
                "%s: at its last observation, in step %d, each replicate takes a fitted state, and "
                "goes on from that. For free runs, add --set posterior.parameters_only=true",
                path, self->start.step);
    else
        kz_note(notes, KZ_NOTE, "%s: each replicate starts from a fitted state, of %s%s", path,
                when,
                scenario->population.introduction_count
                    ? "; introductions at step 0 only fill the cells that it leaves empty"
                    : "");
    const kz_calendar *calendar = &scenario->calendar;
    char day[KZ_DATE_TEXT];
    if (is_dated(self->states, scenario) &&
        calendar->start - self->states->next_day > kz_duration_days(calendar->step_length) / 2)
        kz_note(
            notes, KZ_WARNING,
            "the states in %s are %d days older than the run's start, and the spread in between "
            "is missing. Start the run on %s or, for another invasion, add --set "
            "posterior.parameters_only=true",
            path, calendar->start - self->states->next_day,
            kz_date_text(self->states->next_day, day));
}

bool kz_fitted_start_offer(kz_fitted_start *self, const kz_result *file,
                           const kz_scenario *scenario, kz_world *world, const kz_notes *notes,
                           kz_error *error) {
    const kz_fitted_states *states = self->states;
    int step = 0;
    if (!find_step(states, scenario, world, &step, error))
        return false;
    if (step > scenario->steps)
        return true;
    const char *obstacle = NULL;
    const char *remedy = "";
    if (!place_on_grid(self, &world->grid)) {
        obstacle = "the run has other cells";
    } else if (!has_stages_of(states, &scenario->population)) {
        obstacle = "the run has other stages";
    } else if (!kz_can_be_a_state(&scenario->population)) {
        obstacle = "those have no kinds of host, and no ages for a stage with a `duration`";
    } else if (step) {
        obstacle = find_other_past(states, file, scenario, world, step);
        remedy = "To go on from them, start the run there, without its introductions. ";
    }
    char when[WHEN_SIZE];
    char day[KZ_DATE_TEXT];
    if (states->next_day == KZ_NO_DATE)
        snprintf(when, sizeof when, "step %d", states->step);
    else
        snprintf(when, sizeof when, "the start of %s", kz_date_text(states->next_day, day));
    if (obstacle) {
        if (!step || step < scenario->steps)
            kz_note(
                notes, KZ_WARNING,
                "%s gives only parameters, and not its states of %s, as %s. %sIf that is meant, "
                "add --set posterior.parameters_only=true",
                file->path, when, obstacle, remedy);
        return true;
    }
    self->start.step = step;
    self->cols = world->grid.cols;
    world->start = &self->start;
    add_known_cells(self, scenario, world);
    announce(self, scenario, file->path, when, notes);
    return true;
}
