/* The observer that turns a simulation into a result. */
#pragma once

#include "ensemble/freedom.h"
#include "ensemble/observer.h"
#include "ensemble/runner.h"
#include "result/writer.h"

typedef struct kz_recorder kz_recorder;

/* Nothing appears at `path` before kz_recorder_finish. `threads` is 0 for every core. */
kz_recorder *kz_recorder_create(const char *path, const kz_scenario *scenario,
                                const kz_world *world, const kz_backend *backend, int threads,
                                kz_error *error);
void kz_recorder_free(kz_recorder *recorder);

kz_observer kz_recorder_observer(kz_recorder *recorder);

const kz_result_header *kz_recorder_header(const kz_recorder *recorder);
kz_writer *kz_recorder_writer(kz_recorder *recorder);

/* Takes over the text, which has a warning on each line. */
void kz_recorder_keep_warnings(kz_recorder *recorder, char *lines);

/* Whether it has seen fewer steps or replicates than a result holds. */
bool kz_recorder_has_less(const kz_recorder *recorder, const kz_result_header *result);

/* Hands the writer the series of every replicate seen so far. */
bool kz_recorder_flush(kz_recorder *recorder, kz_error *error);

/* For a resumed run, whose writer holds that many replicates already. */
void kz_recorder_skip(kz_recorder *recorder, int replicates);

/* What its chance of freedom rests on, or NULL if it gives none. */
kz_clear_runs *kz_recorder_clear_runs(kz_recorder *recorder);

/* For a resumed run that began without the series which that needs. */
void kz_recorder_omit_freedom(kz_recorder *recorder);

/* Whether it has seen every step of every replicate, and any clear runs are done. */
bool kz_recorder_is_complete(const kz_recorder *recorder);

/* A simulation that was stopped leaves its steps so far, with the last as a snapshot. If that was
 * after replicate 0, it leaves the replicates that are whole. */
bool kz_recorder_finish(kz_recorder *recorder, const kz_ensemble_runner *runner, kz_error *error);

/* The map of each layer, as it is at the start. */
bool kz_write_layers(kz_writer *writer, const kz_scenario *scenario, const kz_world *world,
                     kz_error *error);
