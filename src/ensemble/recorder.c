#include "ensemble/recorder.h"

#include "base/text.h"
#include "ensemble/description.h"
#include "ensemble/ensemble_maps.h"
#include "ensemble/forecast_posterior.h"
#include "ensemble/posterior.h"
#include "ensemble/skill.h"
#include "result/zones.h"

#include <stdlib.h>

/* Short replicates wait until they fill a write of about this many steps. */
enum { BATCH_STEPS = 4096 };

struct kz_recorder {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_result_header header;
    kz_writer *writer;
    int steps, replicates; /* recorded so far */
    kz_series *waiting;
    kz_account *waiting_accounts;
    size_t account_count;     /* of a step */
    int waiting_count, batch; /* replicates */
    kz_account *column;       /* one series of a batch */
    bool has_freedom;
    kz_clear_runs clear_runs;
};

kz_recorder *kz_recorder_create(const char *path, const kz_scenario *scenario,
                                const kz_world *world, const kz_backend *backend, int threads,
                                kz_error *error) {
    kz_recorder *recorder = kz_allocate(1, sizeof *recorder, error);
    if (!recorder)
        return NULL;
    recorder->scenario = scenario;
    recorder->world = world;
    recorder->has_freedom = kz_has_freedom(scenario);
    recorder->batch = BATCH_STEPS / (scenario->steps + 1);
    recorder->waiting = kz_allocate(BATCH_STEPS, sizeof *recorder->waiting, error);
    recorder->column =
        kz_allocate((size_t)scenario->steps + BATCH_STEPS, sizeof(kz_account), error);
    recorder->account_count = (size_t)kz_account_count(scenario, world);
    recorder->waiting_accounts =
        kz_allocate(BATCH_STEPS * recorder->account_count, sizeof(kz_account), error);
    if (recorder->waiting && recorder->waiting_accounts && recorder->column &&
        kz_describe_run(&recorder->header, scenario, world, backend, error))
        recorder->writer = kz_writer_create(path, &recorder->header, threads, error);
    if (recorder->writer)
        return recorder;
    kz_recorder_free(recorder);
    return NULL;
}

void kz_recorder_free(kz_recorder *recorder) {
    if (!recorder)
        return;
    kz_writer_free(recorder->writer);
    kz_result_header_free(&recorder->header);
    free(recorder->waiting);
    free(recorder->waiting_accounts);
    free(recorder->column);
    free(recorder->clear_runs.runs);
    free(recorder);
}

typedef struct {
    kz_run *run;
    kz_map map;
} run_map;

static bool read_run(void *source, int first_row, int rows, void *cells, kz_error *error) {
    const run_map *from = source;
    return kz_run_read(from->run, from->map, first_row, rows, cells, error);
}

static bool write_maps(kz_recorder *recorder, kz_run *run, bool timed, kz_error *error) {
    for (kz_map map = 0; map < KZ_MAP_COUNT; map++) {
        kz_result_map entry;
        if (!kz_describe_map(&entry, recorder->scenario, run, map) || entry.timed != timed)
            continue;
        if (!kz_writer_map(recorder->writer, &entry, read_run, &(run_map){run, map}, error))
            return false;
    }
    return true;
}

bool kz_write_layers(kz_writer *writer, const kz_scenario *scenario, const kz_world *world,
                     kz_error *error) {
    for (int i = 0; i < world->layer_count; i++) {
        kz_result_map entry = kz_describe_layer(scenario->layers[i].name);
        if (!kz_writer_whole_map(writer, &entry, 0, world->layers[i].values, error))
            return false;
    }
    return true;
}

static bool take_snapshot(kz_recorder *recorder, kz_moment *moment, kz_error *error) {
    if (kz_writer_latest_snapshot(recorder->writer) == moment->step)
        return true;
    /* Only its series tell that a step was not interrupted. */
    return kz_moment_catch_up(moment, error) &&
           kz_writer_snapshot(recorder->writer, moment->step, error) &&
           write_maps(recorder, moment->run, true, error);
}

/* `series` and `accounts` are those of the latest replicates. */
static bool write_series(kz_recorder *recorder, const kz_series *series, const kz_account *accounts,
                         int replicates, kz_error *error) {
    size_t count = (size_t)replicates * ((size_t)recorder->steps + 1);
    kz_series_field field;
    for (int place = 0; kz_next_series(&field, &place, recorder->scenario, recorder->world);) {
        if (!recorder->has_freedom &&
            kz_is_among(field.series.name, KZ_CLEAR_SERIES "|" KZ_HAZARD_SERIES))
            continue;
        for (size_t i = 0; i < count; i++)
            recorder->column[i] =
                kz_series_value(&field, series + i,
                                field.in_accounts ? accounts + i * recorder->account_count : NULL);
        if (!kz_writer_series(recorder->writer, &field.series, recorder->replicates - replicates,
                              replicates, recorder->steps, recorder->column, error))
            return false;
    }
    return true;
}

bool kz_recorder_flush(kz_recorder *recorder, kz_error *error) {
    int count = recorder->waiting_count;
    recorder->waiting_count = 0;
    return !count ||
           write_series(recorder, recorder->waiting, recorder->waiting_accounts, count, error);
}

static bool keep_series(kz_recorder *recorder, const kz_moment *moment, kz_error *error) {
    recorder->steps = moment->step;
    recorder->replicates++;
    if (!recorder->batch)
        return write_series(recorder, moment->series, moment->accounts, 1, error);
    size_t length = (size_t)moment->step + 1;
    size_t accounts = length * recorder->account_count;
    if (accounts)
        memcpy(recorder->waiting_accounts + (size_t)recorder->waiting_count * accounts,
               moment->accounts, accounts * sizeof(kz_account));
    memcpy(recorder->waiting + (size_t)recorder->waiting_count++ * length, moment->series,
           length * sizeof(kz_series));
    return recorder->waiting_count < recorder->batch || kz_recorder_flush(recorder, error);
}

static bool after_step(void *self, kz_moment *moment, kz_error *error) {
    kz_recorder *recorder = self;
    const kz_output *output = &recorder->scenario->output;
    if (!output->maps || moment->replicate > 0)
        return true;
    if (kz_writer_latest_snapshot(recorder->writer) < 0)
        return take_snapshot(recorder, moment, error) &&
               kz_write_layers(recorder->writer, recorder->scenario, recorder->world, error);
    bool due = output->every && moment->step % output->every == 0;
    return kz_writer_poll(recorder->writer, error) &&
           (!due || take_snapshot(recorder, moment, error));
}

static bool after_replicate(void *self, kz_moment *moment, kz_error *error) {
    kz_recorder *recorder = self;
    if (moment->replicate > 0)
        return moment->step < recorder->steps || keep_series(recorder, moment, error);
    if (recorder->scenario->output.maps && !(take_snapshot(recorder, moment, error) &&
                                             write_maps(recorder, moment->run, false, error)))
        return false;
    return keep_series(recorder, moment, error);
}

kz_observer kz_recorder_observer(kz_recorder *recorder) {
    return (kz_observer){after_step, after_replicate, recorder};
}

const kz_result_header *kz_recorder_header(const kz_recorder *recorder) {
    return &recorder->header;
}

kz_writer *kz_recorder_writer(kz_recorder *recorder) {
    return recorder->writer;
}

void kz_recorder_keep_warnings(kz_recorder *recorder, char *lines) {
    free(recorder->header.warnings);
    recorder->header.warnings = lines;
}

bool kz_recorder_has_less(const kz_recorder *recorder, const kz_result_header *result) {
    return recorder->replicates < result->replicates || recorder->steps < result->steps;
}

void kz_recorder_skip(kz_recorder *recorder, int replicates) {
    recorder->replicates = replicates;
    recorder->steps = replicates ? recorder->scenario->steps : 0;
}

kz_clear_runs *kz_recorder_clear_runs(kz_recorder *recorder) {
    return recorder->has_freedom ? &recorder->clear_runs : NULL;
}

void kz_recorder_omit_freedom(kz_recorder *recorder) {
    recorder->has_freedom = false;
}

bool kz_recorder_is_complete(const kz_recorder *recorder) {
    return recorder->steps == recorder->header.steps &&
           recorder->replicates == recorder->header.replicates &&
           (!recorder->has_freedom || recorder->clear_runs.are_done);
}

bool kz_recorder_finish(kz_recorder *recorder, const kz_ensemble_runner *runner, kz_error *error) {
    const kz_scenario *scenario = recorder->scenario;
    kz_writer *writer = recorder->writer;
    int replicates = recorder->replicates;
    kz_describe_zones(kz_writer_arrays(writer), scenario, recorder->world);
    if (!kz_recorder_is_complete(recorder))
        kz_writer_mark_incomplete(writer);
    return kz_recorder_flush(recorder, error) &&
           (!recorder->has_freedom || replicates < 2 ||
            kz_describe_freedom(&recorder->clear_runs, writer, scenario, replicates, error)) &&
           (!kz_has_ensemble_maps(scenario) || replicates == 1 ||
            kz_write_ensemble_maps(writer, runner->ensemble, scenario, replicates, error)) &&
           (recorder->steps < scenario->steps ||
            kz_write_skill(writer, runner->ensemble, scenario, recorder->world, replicates,
                           error)) &&
           kz_describe_draws(kz_writer_arrays(writer), &runner->draws, replicates, error) &&
           kz_describe_samples(kz_writer_arrays(writer), recorder->world->fitted, replicates,
                               error) &&
           kz_writer_finish(writer, recorder->steps, replicates, error);
}
