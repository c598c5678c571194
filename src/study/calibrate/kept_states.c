#include "study/calibrate/kept_states.h"

#include "engine/start_state.h"
#include "ensemble/fitted_start.h"
#include "study/calibrate/conditioning.h"
#include "study/calibrate/replay.h"
#include "world/observed.h"

#include <math.h>
#include <stdlib.h>

/* Numbers in all states together, unless one alone has more. */
static const double most_numbers = 1 << 22;

typedef struct {
    kz_study *study;
    kz_trials *trials;
    const kz_abc *abc;
    kz_latest_surveys surveys;
    bool decides[KZ_MAX_OBSERVATIONS]; /* the latest in some cell */
    kz_state_cells *replayed;          /* for each sample */
    int first;                         /* sample of the replay under way */
} keeper;

static bool read_latest_sightings(const keeper *self, const kz_trial *trial, uint8_t *sightings,
                                  uint32_t *room, uint32_t *seen, kz_error *error) {
    const kz_world *world = self->study->world;
    for (int i = 0; i < trial->scenario->observation_count; i++) {
        if (!self->decides[i])
            continue;
        if (!kz_read_sightings(trial, sightings, i, room, error))
            return false;
        const uint32_t *centres = kz_region_centres(world, i);
        for (size_t cell = 0, cells = kz_grid_cells(&world->grid); cell < cells; cell++)
            if (self->surveys.latest[cell] == i)
                seen[cell] = room[centres ? centres[cell] : cell];
    }
    return true;
}

static bool list_state(void *context, const kz_trial *trial, uint8_t *sightings, kz_error *error) {
    const keeper *self = context;
    size_t cells = kz_grid_cells(&trial->world->grid);
    int map_count = self->surveys.map_count;
    kz_state_map listed[KZ_MAX_STATE_MAPS];
    kz_list_state_maps(self->study->scenario, listed);
    uint32_t *seen = kz_allocate(cells * ((size_t)map_count + 1), sizeof *seen, error);
    if (!seen)
        return false;
    uint32_t *maps = seen + cells;
    bool ok = read_latest_sightings(self, trial, sightings, maps, seen, error);
    for (int map = 0; ok && map < map_count; map++)
        ok = kz_run_read_state(trial->run, listed[map].population, listed[map].stage,
                               maps + map * cells, error);
    ok = ok && kz_list_state(&self->surveys, maps, seen,
                             &self->replayed[self->first + trial->index], error);
    free(seen);
    return ok;
}

/* With the values that they ran with, from before the regression adjustment. */
static bool replay_samples(keeper *self, int first, int end, kz_error *error) {
    const kz_abc *abc = self->abc;
    size_t keys = (size_t)abc->plan.parameters;
    size_t count = (size_t)(end - first);
    double *points = kz_allocate(count * keys, sizeof *points, error);
    int *replicates = points ? kz_allocate(count, sizeof *replicates, error) : NULL;
    for (size_t i = 0; replicates && i < count; i++) {
        int run = abc->kept[first + i];
        memcpy(points + i * keys, abc->points + run * keys, keys * sizeof *points);
        replicates[i] = kz_calibration_replicate(run);
    }
    self->first = first;
    kz_replay replay = {self->trials, self->study->world, (int)count, points,
                        replicates,   self->surveys.step, list_state, self};
    bool ok = replicates && kz_replay_runs(self->study, &replay, error);
    free(points);
    free(replicates);
    return ok;
}

static bool pack(const kz_state_cells *lists, kz_fitted_states *states, kz_error *error) {
    size_t maps = (size_t)states->map_count;
    size_t entries = 0;
    for (int i = 0; i < states->count; i++)
        entries += lists[i].count;
    if (!(states->ends = kz_allocate((size_t)states->count, sizeof *states->ends, error)) ||
        !(states->cells = kz_allocate(entries, sizeof *states->cells, error)) ||
        !(states->counts = kz_allocate(entries * maps, sizeof *states->counts, error)))
        return false;
    size_t entry = 0;
    for (int i = 0; i < states->count; i++) {
        for (size_t j = 0; j < lists[i].count; j++, entry++) {
            const kz_state_cell *cell = kz_state_cell_at(&lists[i], j);
            states->cells[entry] = cell->cell;
            memcpy(states->counts + entry * maps, cell->counts, maps * sizeof *cell->counts);
        }
        states->ends[i] = entry;
    }
    return true;
}

static void free_lists(kz_state_cells *lists, int count) {
    for (int i = 0; lists && i < count; i++)
        free(lists[i].cells);
    free(lists);
}

static bool condition(const keeper *self, kz_fitted_states *states, kz_error *error) {
    kz_state_cells *lists = kz_allocate((size_t)states->count, sizeof *lists, error);
    if (!lists)
        return false;
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok) if (self->surveys.found_count > 200)
    for (int i = 0; i < states->count; i++)
        ok = ok && kz_condition_state(&self->surveys, self->replayed, states->count, i, &lists[i],
                                      &(kz_error){0});
    ok = (ok || kz_fail(error, "out of memory")) && pack(lists, states, error);
    free_lists(lists, states->count);
    return ok;
}

static int nearest_sample(const kz_abc *abc, int sample, int among) {
    size_t keys = (size_t)abc->plan.parameters;
    int nearest = 0;
    double least = INFINITY;
    for (int other = 0; other < among; other++) {
        double square = 0;
        for (size_t i = 0; i < keys; i++) {
            double apart = abc->kept_points[sample * keys + i] - abc->kept_points[other * keys + i];
            square += apart * apart;
        }
        nearest = square < least ? other : nearest;
        least = fmin(least, square);
    }
    return nearest;
}

static bool assign_samples(const kz_abc *abc, kz_fitted_states *states, kz_error *error) {
    states->samples = abc->plan.samples;
    states->of_sample = kz_allocate((size_t)states->samples, sizeof *states->of_sample, error);
    for (int i = 0; states->of_sample && i < states->samples; i++)
        states->of_sample[i] = i < states->count ? i : nearest_sample(abc, i, states->count);
    return states->of_sample;
}

static bool list_known(const kz_latest_surveys *surveys, kz_fitted_states *states,
                       kz_error *error) {
    size_t cells = kz_grid_cells(&states->grid);
    size_t count = 0;
    for (size_t cell = 0; cell < cells; cell++)
        count += surveys->known[cell];
    states->known = kz_allocate(count, sizeof *states->known, error);
    for (size_t cell = 0; states->known && cell < cells; cell++)
        if (surveys->known[cell])
            states->known[states->known_count++] = (uint32_t)cell;
    return states->known;
}

static bool keep(keeper *self, int most, kz_fitted_states *states, kz_error *error) {
    const kz_latest_surveys *surveys = &self->surveys;
    for (size_t cell = 0, cells = kz_grid_cells(&states->grid); cell < cells; cell++)
        if (surveys->latest[cell] >= 0)
            self->decides[surveys->latest[cell]] = true;
    if (!replay_samples(self, 0, 1, error))
        return false;
    double each =
        ((double)(self->replayed[0].count + surveys->found_count) + 1) * (surveys->map_count + 1);
    int count = (int)fmax(1, fmin(most, most_numbers / each));
    if (!self->study->stopped_early && !replay_samples(self, 1, count, error))
        return false;
    if (self->study->stopped_early)
        return true;
    for (int i = 0; i < count; i++)
        if (!self->replayed[i].bytes)
            return kz_fail(error, "a run that was kept could not be repeated");
    states->count = count;
    return condition(self, states, error) && assign_samples(self->abc, states, error) &&
           list_known(surveys, states, error);
}

bool kz_kept_states(kz_study *study, kz_trials *trials, const kz_abc *abc, int step, int most,
                    kz_fitted_states *states, kz_error *error) {
    *states = (kz_fitted_states){0};
    if (kz_grid_cells(&study->world->grid) > INT32_MAX || !kz_can_be_a_state(study->scenario))
        return true;
    if (!kz_fitted_states_begin(states, study->scenario, study->world, step, error))
        return false;
    most = most < abc->plan.samples ? most : abc->plan.samples;
    keeper self = {
        study, trials, abc,
        .surveys = {study->scenario, study->world, step, .map_count = states->map_count}};
    bool ok = (self.replayed = kz_allocate((size_t)most, sizeof *self.replayed, error)) &&
              kz_latest_surveys_gather(&self.surveys, error) && keep(&self, most, states, error);
    free_lists(self.replayed, most);
    kz_latest_surveys_free(&self.surveys);
    return ok;
}
