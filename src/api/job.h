/* A scenario on its way from a call to a result, for every command that simulates. */
#pragma once

#include "api/call.h"
#include "dispersal/plan.h"
#include "ensemble/forecast_posterior.h"
#include "ensemble/posterior.h"
#include "ensemble/simulation.h"
#include "study/study.h"

#define KZ_POSTERIOR_OPTION                                                                        \
    { "posterior", "FILE", "give each replicate a sample of a forecast or a calibration" }

typedef struct {
    kz_scenario *scenario;
    kz_scenario *as_written; /* what `scenario` was made from, if --resume has reordered it */
    kz_world *world;
    kz_run *run; /* the runner's own */
    kz_ensemble_runner *runner;
    kz_posterior posterior; /* of --posterior, or the scenario's own, if that is a calibration's */
    kz_forecast_posterior *forecast; /* if it is a forecast's; opened before the world */
} kz_job;

/* Applies `first`, which may be NULL, and then --set, --seed and --replicates. `text` stands for
 * the file at `path`, unless it is NULL. */
kz_scenario *kz_call_scenario(const kz_call *call, const char *path, const char *text,
                              const kz_overrides *first, const kz_notes *notes, kz_error *error);

/* Reads the job's scenario anew, from the text that it has. See kz_overrides for `begun_by_0_1`. */
bool kz_job_read_again(kz_job *job, const kz_call *call, bool begun_by_0_1, const kz_notes *notes,
                       kz_error *error);

/* Every rank calls it after reading the job's scenario from the first operand. A random seed
 * becomes that of rank 0, or of its `earlier` run unless that is NULL. */
bool kz_job_settle_seed(kz_job *job, const kz_call *call, const kz_result_header *earlier,
                        kz_error *error);

typedef struct {
    kz_run_options options;
    double runs; /* about how many the command will simulate, on all ranks */
} kz_job_size;

/* Loads the world, if it and a run will fit. Unless `backend` already points to one, opens the back
 * end that suits the job, which the caller closes even after a failure. */
bool kz_job_load_world(kz_job *job, const kz_call *call, kz_job_size size, kz_backend **backend,
                       const kz_notes *notes, kz_error *error);

/* Replaces a GPU that `auto` chose, and that holds nothing yet. False if there is no other. */
bool kz_job_fall_back_to_cpu(const kz_job *job, const kz_call *call, kz_backend **backend,
                             kz_error *error);

/* Refuses an output that is one of the world's files, or that the scenario includes. */
bool kz_job_spare_inputs(const kz_job *job, const char *output, kz_error *error);

/* From the job's scenario to a run at step 0 and its runner, if there is memory for them. `runs`
 * and `backend` are as for kz_job_load_world. */
bool kz_job_start(kz_job *job, const kz_call *call, int runs, kz_backend **backend,
                  const kz_notes *notes, kz_error *error);

/* Refuses a scenario that cannot mean what it says, once its world and posterior are open. `priors`
 * are those of the study at hand, or NULL. */
bool kz_job_check_as_written(const kz_job *job, const kz_priors *priors, const kz_notes *notes,
                             kz_error *error);

/* Every rank calls it with a started job. Refuses a scenario or files that are not rank 0's. */
bool kz_job_matches_ranks(const kz_job *job, const kz_ranks *ranks, kz_error *error);

typedef void kz_kernel_visitor(void *self, const kz_kernel *kernel,
                               const kz_kernel_summary *summary);

/* Sums up each entry of dispersal and movement. */
bool kz_job_summarise_kernels(const kz_job *job, kz_kernel_visitor *visit, void *self,
                              kz_error *error);

/* It writes to `path`, or to memory if that is NULL. From here on a stop waits for the command. */
kz_recorder *kz_job_recorder(const kz_job *job, const kz_call *call, const char *path,
                             kz_error *error);

/* Completes `plan` with the job's runner, `extra`, and the call's progress and stop, and runs it.
 */
bool kz_job_simulate(const kz_job *job, const kz_call *call, kz_simulation plan, kz_observer extra,
                     kz_error *error);

/* For a job that is loaded. The study has no findings yet. */
kz_study kz_job_study(const kz_job *job, const kz_call *call, kz_backend *backend);

/* Call it before closing the back end. */
void kz_job_free(kz_job *job);

/* Opens the posterior, if there is one, for the replicates of `scenario`, and refuses a --set that
 * its draws would replace. */
bool kz_job_open_posterior(kz_job *job, const kz_call *call, const kz_scenario *scenario,
                           kz_error *error);

/* Refuses a --set of any of the keys that a study varies. */
bool kz_call_check_varied(const kz_call *call, const char *const *keys, int count, kz_error *error);
