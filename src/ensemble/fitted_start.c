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

/* Gives the length of what names the population: nothing, or the like of "species.wasp.". */
static size_t name_map(const kz_population *population, int stage, char name[NAME_SIZE]) {
    *name = '\0';
    if (population->name)
        kz_append(name, NAME_SIZE, "%s.%s.", population->is_host_kind ? "hosts" : "species",
                  population->name);
    size_t length = strlen(name);
    kz_append(name, NAME_SIZE, "%s", stage == KZ_HOSTS_KILLED ? KZ_HOSTS_KILLED_NAME : "abundance");
    if (stage != KZ_HOSTS_KILLED && population->stages[stage].name)
        kz_append(name, NAME_SIZE, "_%s", population->stages[stage].name);
    return length;
}

static bool kills_hosts(const kz_scenario *scenario, const kz_population *population) {
    bool kills = false;
    for (int i = 0; scenario->management && i < scenario->management->treatment_count; i++) {
        const kz_treatment *treatment = &scenario->management->treatments[i];
        kills |= treatment->removes_hosts && kz_is_targeted(treatment->target, population);
    }
    for (int stage = 0; stage < population->stage_count; stage++)
        kills |= population->stages[stage].kills_host;
    return kills;
}

int kz_list_state_maps(const kz_scenario *scenario, kz_state_map maps[KZ_MAX_STATE_MAPS]) {
    int count = 0;
    KZ_EACH_POPULATION (population, scenario)
        for (int stage = 0; !population->host_kinds && stage < population->stage_count; stage++)
            maps[count++] = (kz_state_map){population->index, stage};
    KZ_EACH_POPULATION (population, scenario)
        if (!population->host_kinds && kills_hosts(scenario, population))
            maps[count++] = (kz_state_map){population->index, KZ_HOSTS_KILLED};
    return count;
}

static bool name_maps(kz_fitted_states *states, const kz_scenario *scenario, kz_error *error) {
    kz_state_map maps[KZ_MAX_STATE_MAPS];
    states->map_count = kz_list_state_maps(scenario, maps);
    bool ok = (states->map_names =
                   (char **)kz_allocate((size_t)states->map_count, sizeof(char *), error));
    for (int map = 0; ok && map < states->map_count; map++) {
        char name[NAME_SIZE];
        name_map(kz_population_at(scenario, maps[map].population), maps[map].stage, name);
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

static void fill(const void *context, int replicate, int population, int stage, int first_row,
                 int rows, uint32_t *counts) {
    const kz_fitted_start *self = context;
    const kz_fitted_states *states = self->states;
    int state = states->of_sample[self->samples[replicate % self->count]];
    int64_t cols = states->grid.cols;
    int64_t top = first_row - self->first_row;
    size_t maps = (size_t)states->map_count;
    size_t map = (size_t)(stage == KZ_HOSTS_KILLED ? self->killed_map[population]
                                                   : self->first_map[population] + stage);
    size_t end = first_entry_from(states, state, (top + rows) * cols);
    for (size_t entry = first_entry_from(states, state, top * cols); entry < end; entry++) {
        int64_t row = states->cells[entry] / cols - top;
        int64_t col = states->cells[entry] % cols + self->first_col;
        if (col >= 0 && col < self->cols)
            counts[row * self->cols + col] = states->counts[entry * maps + map];
    }
}

/* Gives how many of the states' names begin with that many letters of `name`, and the first. */
static int find_maps(const kz_fitted_states *states, const char *name, size_t length, int *first) {
    int count = 0;
    *first = -1;
    for (int map = 0; map < states->map_count; map++)
        if (strncmp(states->map_names[map], name, length) == 0 && count++ == 0)
            *first = map;
    return count;
}

static int find_stages(const kz_fitted_states *states, const kz_population *population,
                       int *first) {
    char name[NAME_SIZE];
    return find_maps(states, name, name_map(population, 0, name) + strlen("abundance"), first);
}

void kz_fitted_start_init(kz_fitted_start *self, const kz_fitted_states *states,
                          const kz_scenario *scenario, const int *samples, int count) {
    *self = (kz_fitted_start){{fill, self, .step = states->step, .has_known_counts = true},
                              states,
                              samples,
                              count,
                              .cols = states->grid.cols};
    for (int index = 0; index <= scenario->other_count; index++) {
        const kz_population *population = kz_population_at(scenario, index);
        char name[NAME_SIZE];
        name_map(population, KZ_HOSTS_KILLED, name);
        if (find_maps(states, name, NAME_SIZE, &self->killed_map[index]))
            self->start.with_hosts_killed |= 1U << index;
        if (!find_stages(states, population, &self->first_map[index]))
            self->start.left_out |= 1U << index;
    }
}

static bool has_stages_of(const kz_fitted_states *states, const kz_population *population) {
    int first;
    bool same = find_stages(states, population, &first) == population->stage_count &&
                first + population->stage_count <= states->map_count;
    for (int stage = 0; same && population->stage_count > 1 && stage < population->stage_count;
         stage++) {
        char name[NAME_SIZE];
        name_map(population, stage, name);
        same = strcmp(name, states->map_names[first + stage]) == 0;
    }
    return same;
}

static bool is_species(const kz_population *population) {
    return population->name && !population->is_host_kind;
}

/* Why the scenario's populations cannot take the states' counts, or NULL. */
static const char *find_other_populations(const kz_fitted_start *self,
                                          const kz_scenario *scenario) {
    const kz_fitted_states *states = self->states;
    int maps_on_hosts = 0;
    KZ_EACH_POPULATION (population, scenario) {
        bool left_out = self->start.left_out >> population->index & 1;
        if (population->host_kinds || (left_out && is_species(population)))
            continue;
        if (left_out)
            return "the run has other kinds of host";
        if (!has_stages_of(states, population))
            return "the run has other stages";
        if (population->has_delays)
            return "those have no ages for a stage with a `duration`";
        maps_on_hosts += population->is_host_kind ? population->stage_count : 0;
    }
    for (int map = 0; map < states->map_count; map++)
        maps_on_hosts -= strncmp(states->map_names[map], "hosts.", strlen("hosts.")) == 0 &&
                         strstr(states->map_names[map], ".abundance");
    return maps_on_hosts ? "the run has other kinds of host" : NULL;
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

static bool varies(const kz_priors *priors, const char *groups) {
    for (int i = 0; i < priors->count; i++) {
        char group[NAME_SIZE];
        snprintf(group, sizeof group, "%.*s", (int)strcspn(priors->keys[i], ".["), priors->keys[i]);
        if (kz_is_among(group, groups))
            return true;
    }
    return false;
}

static bool has_species_by(const kz_scenario *scenario, int step) {
    KZ_EACH_POPULATION (population, scenario)
        for (int i = 0; is_species(population) && i < population->introduction_count; i++) {
            const kz_introduction *entry = &population->introductions[i];
            if (entry->release ? acts_by(&entry->release->schedule, &scenario->calendar, step)
                               : entry->step <= step)
                return true;
        }
    return false;
}

/* A species that comes only after the step changes nothing before it. */
static bool has_same_species(const kz_fitted_states *states, const char *text,
                             const kz_scenario *scenario, int step) {
    int first;
    return (!has_species_by(scenario, step) &&
            !find_maps(states, "species.", strlen("species."), &first)) ||
           (kz_has_same_entries(text, scenario, "species", KZ_ALL_ENTRIES) &&
            kz_has_same_entries(text, scenario, "interactions", KZ_ALL_ENTRIES) &&
            !varies(&scenario->optimise.parameters, "species|interactions") &&
            !varies(&scenario->sweep.parameters, "species|interactions"));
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
    if (!has_same_species(states, text, scenario, step))
        return "the other species until then may differ from the calibration's";
    /* Releases follow the treatments, and have just been compared. */
    int listed = kz_value_find(scenario->document->root, "treatments")->count;
    bool same = surveys == states->surveys && treatments == states->treatments &&
                !varies(&scenario->optimise.parameters, "treatments|surveys|budget") &&
                !varies(&scenario->sweep.parameters, "treatments|surveys|budget") &&
                !scenario->optimise.budgets.count;
    return (!treatments && !states->treatments) ||
                   (same &&
                    kz_has_same_entries(text, scenario, "treatments",
                                        treatments <= listed ? treatments : KZ_ALL_ENTRIES) &&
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
    const char *obstacle = place_on_grid(self, &world->grid)
                               ? find_other_populations(self, scenario)
                               : "the run has other cells";
    const char *remedy = "";
    if (!obstacle && step) {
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
