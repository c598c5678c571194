#include "base/clock.h"
#include "cli/headline.h"
#include "cli/job.h"
#include "viz/live.h"

#include <signal.h>
#include <stdio.h>

static bool spare_inputs(const char *output, const kz_world *world, kz_error *error) {
    for (int i = 0; i < world->file_count; i++)
        if (!kz_cli_spare_input(output, world->files[i].path, error))
            return false;
    return true;
}

typedef struct {
    double in_all, simulating; /* seconds */
} timing;

static bool print_outcome(const kz_cli *cli, const char *path, timing took, const kz_live *live,
                          kz_error *error) {
    kz_result *result = kz_result_open(path, error);
    json_t *headline = result ? kz_headline(result, error) : NULL;
    bool ok = headline;
    if (ok && result->stopped_early)
        kz_note(&cli->notes, KZ_WARNING, "stopped early: %s holds steps 0 to %d of %d replicate%s",
                path, result->header.steps, result->header.replicates,
                result->header.replicates == 1 ? "" : "s");
    if (ok && cli->json) {
        json_object_set_new(headline, "seconds", json_real(took.in_all));
        json_object_set_new(headline, "simulating_seconds", json_real(took.simulating));
        if (live) {
            kz_live_outcome shown = kz_live_result(live);
            json_object_set_new(headline, "frames_per_second", json_real(shown.frames_per_second));
            json_object_set_new(headline, "maps_per_second", json_real(shown.maps_per_second));
        }
        ok = kz_cli_print_json(json_incref(headline), error);
    } else if (ok) {
        kz_headline_print(result, headline);
        printf("took        %.2f s\n", took.in_all);
    }
    json_decref(headline);
    kz_result_close(result);
    return ok;
}

static bool simulate(const kz_job *job, const kz_cli *cli, const kz_backend *backend,
                     const char *output, kz_live *live, double start, kz_error *error) {
    kz_observer window = live ? kz_live_observer(live) : (kz_observer){0};
    double loaded = kz_seconds();
    if (!kz_job_record(job, cli, backend, output, &window, error))
        return false;
    if (live && kz_live_result(live).closed)
        raise(SIGINT);
    double end = kz_seconds();
    if (!print_outcome(cli, output, (timing){end - start, end - loaded}, live, error))
        return false;
    fflush(stdout);
    return !kz_cli_has(cli, "hold") || kz_live_hold(live, error);
}

static bool run_on(kz_backend *backend, kz_job *job, const kz_cli *cli, const char *output,
                   double start, kz_error *error) {
    kz_run_options options = {.maps = job->scenario->output.maps};
    if (!kz_job_start(job, backend, options, &cli->notes, error) ||
        !kz_job_summarise_kernels(job, NULL, NULL, &cli->notes, error) ||
        !spare_inputs(output, job->world, error))
        return false;
    kz_live *live = NULL;
    if (kz_cli_has(cli, "view") || kz_cli_has(cli, "hold") || kz_cli_has(cli, "paused")) {
        kz_live_options wanted = {kz_cli_has(cli, "paused"), kz_cli_signal};
        live = kz_live_open(job->scenario, job->world, backend, job->run, wanted, error);
        if (!live)
            return false;
    }
    bool ok = simulate(job, cli, backend, output, live, start, error);
    return kz_live_close(live, error) && ok;
}

static bool run(const kz_cli *cli, kz_error *error) {
    double start = kz_seconds();
    kz_job job = {.scenario =
                      kz_cli_scenario(cli, cli->operands[0], NULL, NULL, &cli->notes, error)};
    const char *output = job.scenario ? kz_cli_output(cli, job.scenario->output.file, error) : NULL;
    kz_backend *backend = output ? kz_cli_backend(cli, error) : NULL;
    bool ok = backend && run_on(backend, &job, cli, output, start, error);
    kz_job_free(&job);
    if (backend)
        backend->close(backend);
    return ok;
}

static const kz_flag flags[] = {
    {"view", NULL, "show the run in a window"},
    {"hold", NULL, "show it, and keep the window open when the run ends"},
    {"paused", NULL, "show it, and wait at step 0"},
    {0},
};

const kz_command kz_run_command = {
    .name = "run",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Simulate a scenario, and write one HDF5 file.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_SCENARIO | KZ_FLAGS_BACKEND | KZ_FLAGS_JSON,
    .flags = flags,
    .run = run,
};
