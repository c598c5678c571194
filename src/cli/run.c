#include "base/clock.h"
#include "cli/headline.h"
#include "cli/job.h"

#include <stdio.h>

static bool spare_inputs(const char *output, const kz_world *world, kz_error *error) {
    for (int i = 0; i < world->file_count; i++)
        if (!kz_cli_spare_input(output, world->files[i].path, error))
            return false;
    return true;
}

static bool print_outcome(const kz_cli *cli, const char *path, double seconds, kz_error *error) {
    kz_result *result = kz_result_open(path, error);
    json_t *headline = result ? kz_headline(result, error) : NULL;
    bool ok = headline;
    if (ok && result->stopped_early)
        kz_note(&cli->notes, KZ_WARNING, "stopped early: %s holds steps 0 to %d of %d replicate%s",
                path, result->header.steps, result->header.replicates,
                result->header.replicates == 1 ? "" : "s");
    if (ok && cli->json) {
        json_object_set_new(headline, "seconds", json_real(seconds));
        ok = kz_cli_print_json(json_incref(headline), error);
    } else if (ok) {
        kz_headline_print(result, headline);
        printf("took        %.2f s\n", seconds);
    }
    json_decref(headline);
    kz_result_close(result);
    return ok;
}

static bool run_on(kz_backend *backend, kz_job *job, const kz_cli *cli, const char *output,
                   kz_error *error) {
    kz_run_options options = {.maps = job->scenario->output.maps};
    return kz_job_start(job, backend, options, &cli->notes, error) &&
           kz_job_summarise_kernels(job, NULL, NULL, &cli->notes, error) &&
           spare_inputs(output, job->world, error) &&
           kz_job_record(job, cli, backend, output, NULL, error);
}

static bool run(const kz_cli *cli, kz_error *error) {
    double start = kz_seconds();
    kz_job job = {.scenario =
                      kz_cli_scenario(cli, cli->operands[0], NULL, NULL, &cli->notes, error)};
    const char *output = job.scenario ? kz_cli_output(cli, job.scenario->output.file, error) : NULL;
    kz_backend *backend = output ? kz_cli_backend(cli, error) : NULL;
    bool ok = backend && run_on(backend, &job, cli, output, error) &&
              print_outcome(cli, output, kz_seconds() - start, error);
    kz_job_free(&job);
    if (backend)
        backend->close(backend);
    return ok;
}

const kz_command kz_run_command = {
    .name = "run",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Simulate a scenario, and write one HDF5 file.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_SCENARIO | KZ_FLAGS_BACKEND | KZ_FLAGS_JSON,
    .run = run,
};
