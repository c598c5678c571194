#include "study/calibrate/replay.h"

#include "engine/arena.h"
#include "engine/sightings.h"
#include "kernels/model/random/random.h"

#include <stdlib.h>

int kz_calibration_replicate(int run) {
    return KZ_MAX_REPLICATES - 1 - run;
}

bool kz_advance_and_sight(kz_run *run, int step, uint8_t *seen, kz_error *error) {
    kz_run_sight(run, seen);
    while (kz_run_step(run) < step) {
        if (!kz_run_advance(run, error))
            return false;
        kz_run_sight(run, seen);
    }
    return true;
}

static kz_shape shape_of(const kz_trial *trial) {
    return kz_shape_of(trial->world->grid.rows, trial->world->grid.cols,
                       trial->scenario->grid.wrap);
}

static bool run_and_visit(const kz_replay *replay, const kz_trial *trial, uint8_t *seen,
                          kz_error *error) {
    if (!kz_advance_and_sight(trial->run, replay->step, seen, error))
        return false;
    kz_series series;
    if (kz_run_series(trial->run, replay->step, 1, &series, error))
        return replay->visit(replay->self, trial, seen, error);
    return !kz_run_interruption(trial->run) && !trial->backend->failure[0];
}

static bool evaluate(void *self, const kz_trial *trial, void *outcome, kz_error *error) {
    (void)outcome;
    kz_shape shape = shape_of(trial);
    kz_arena arena = {.backend = trial->backend};
    uint8_t *seen = kz_arena_allocate(&arena, kz_sightings_bytes(trial->scenario, &shape), error);
    bool ok = seen && run_and_visit(self, trial, seen, error);
    kz_arena_release(&arena);
    return ok;
}

bool kz_replay_runs(kz_study *study, const kz_replay *replay, kz_error *error) {
    const kz_priors *priors = &study->scenario->calibrate.parameters;
    size_t keys = (size_t)priors->count;
    size_t count = (size_t)replay->count;
    if (!count)
        return true;
    double *values = kz_allocate(count * keys, sizeof *values, error);
    float *outcomes = values ? kz_allocate(count, sizeof *outcomes, error) : NULL;
    kz_trials_go_on_alone(replay->trials, replay->world);
    for (size_t i = 0; outcomes && i < count * keys; i++)
        values[i] = kz_prior_value(&priors->entries[i % keys], replay->points[i]);
    kz_trial_list list = {replay->count,      values,   replay->replicates, evaluate,
                          (void *)replay,     outcomes, KZ_FLOAT_TYPE,      1,
                          .stop = study->stop};
    bool ok = outcomes && kz_trials_run(replay->trials, &list, error);
    study->stopped_early |= ok && list.done < list.count;
    free(outcomes);
    free(values);
    return ok;
}

bool kz_read_sightings(const kz_trial *trial, uint8_t *seen, int observation, uint32_t *cells,
                       kz_error *error) {
    kz_shape shape = shape_of(trial);
    uint32_t *counted = kz_sighted_counts(trial->scenario, &shape, seen, observation);
    kz_plane plane = counted ? (kz_plane){counted, KZ_UINT32}
                             : (kz_plane){seen + observation * kz_padded_cells(&shape), KZ_UINT8};
    return kz_download_counts(trial->backend, &shape, plane, cells, error);
}
