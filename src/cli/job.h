/* A scenario on its way from the command line to a result, for run, check and bench. */
#pragma once

#include "cli/cli.h"
#include "dispersal/plan.h"
#include "study/simulation.h"

typedef struct {
    kz_scenario *scenario;
    kz_world *world;
    kz_run *run;
} kz_job;

/* Applies `first`, which may be NULL, and then --set, --seed and --replicates. `text` stands for
 * the file at `path`, unless it is NULL. */
kz_scenario *kz_cli_scenario(const kz_cli *cli, const char *path, const char *text,
                             const kz_overrides *first, const kz_notes *notes, kz_error *error);

/* From the job's scenario to a run at step 0, if there is memory for it. */
bool kz_job_start(kz_job *job, kz_backend *backend, kz_run_options options, const kz_notes *notes,
                  kz_error *error);

typedef void kz_kernel_visitor(void *self, const kz_kernel *kernel,
                               const kz_kernel_summary *summary);

/* Sums up each entry of dispersal and movement, which may warn. `visit` may be NULL. */
bool kz_job_summarise_kernels(const kz_job *job, kz_kernel_visitor *visit, void *self,
                              const kz_notes *notes, kz_error *error);

/* Simulates into the file, with a progress bar, until done or signalled. `extra` may be NULL. */
bool kz_job_record(const kz_job *job, const kz_cli *cli, const kz_backend *backend,
                   const char *path, const kz_observer *extra, kz_error *error);

/* Call it before closing the back end. */
void kz_job_free(kz_job *job);
