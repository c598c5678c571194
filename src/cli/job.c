#include "cli/job.h"

#include "cli/progress.h"
#include "study/footprint.h"
#include "study/recorder.h"

#include <stdio.h>
#include <stdlib.h>

/* --seed N is short for --set seed=N, and likewise --replicates. */
static bool add_setting(char **settings, int *count, const char *key, const char *value,
                        kz_error *error) {
    bool whole = strcmp(key, "set") == 0;
    size_t size = strlen(key) + strlen(value) + 2;
    char *setting = kz_allocate(size, 1, error);
    if (!setting)
        return false;
    snprintf(setting, size, "%s%s%s", whole ? "" : key, whole ? "" : "=", value);
    settings[(*count)++] = setting;
    return true;
}

kz_scenario *kz_cli_scenario(const kz_cli *cli, const char *path, const char *text,
                             const kz_overrides *first, const kz_notes *notes, kz_error *error) {
    int first_count = first ? first->count : 0;
    char **settings =
        (char **)kz_allocate((size_t)first_count + (size_t)cli->given_count, sizeof(char *), error);
    int count = 0;
    bool ok = settings;
    for (int i = 0; ok && i < first_count; i++)
        ok = add_setting(settings, &count, "set", first->settings[i], error);
    for (int i = 0; ok && i < cli->given_count; i++) {
        const char *flag = cli->given[i].flag->name;
        if (strcmp(flag, "set") == 0 || strcmp(flag, "seed") == 0 ||
            strcmp(flag, "replicates") == 0)
            ok = add_setting(settings, &count, flag, cli->given[i].value, error);
    }
    kz_overrides overrides = {(const char *const *)settings, count};
    kz_scenario *scenario = NULL;
    if (ok)
        scenario = text ? kz_scenario_parse(text, path, &overrides, notes, error)
                        : kz_scenario_read(path, &overrides, notes, error);
    while (count)
        free(settings[--count]);
    free((void *)settings);
    return scenario;
}

bool kz_job_start(kz_job *job, kz_backend *backend, kz_run_options options, const kz_notes *notes,
                  kz_error *error) {
    job->world = kz_world_load_if_it_fits(job->scenario, backend, options, notes, error);
    if (job->world)
        job->run = kz_run_create(job->scenario, job->world, backend, options, error);
    return job->run;
}

/* Stages hold copies of the population's movement, which count once. */
static bool is_copy(const kz_stage *stages, int stage) {
    const kz_kernels *own = &stages[stage].movement;
    for (int i = 0; own->count && i < stage; i++)
        if (stages[i].movement.count &&
            strcmp(stages[i].movement.entries[0].source, own->entries[0].source) == 0)
            return true;
    return false;
}

bool kz_job_summarise_kernels(const kz_job *job, kz_kernel_visitor *visit, void *self,
                              const kz_notes *notes, kz_error *error) {
    const kz_population *population = &job->scenario->population;
    for (int stage = -1; stage < population->stage_count; stage++) {
        if (stage >= 0 && is_copy(population->stages, stage))
            continue;
        const kz_kernels *list =
            stage < 0 ? &job->scenario->dispersal : &population->stages[stage].movement;
        for (int i = 0; i < list->count; i++) {
            kz_kernel_summary summary;
            if (!kz_kernel_summarise(&list->entries[i], job->world, &summary, notes, error))
                return false;
            if (visit)
                visit(self, &list->entries[i], &summary);
        }
    }
    return true;
}

bool kz_job_record(const kz_job *job, const kz_cli *cli, const kz_backend *backend,
                   const char *path, const kz_observer *extra, kz_error *error) {
    kz_backend_options options;
    if (!kz_cli_backend_options(cli, &options, error))
        return false;
    kz_cli_catch_signals();
    kz_recorder *recorder =
        kz_recorder_create(path, job->scenario, job->world, backend, options.threads, error);
    if (!recorder)
        return false;
    kz_progress progress;
    kz_observer observers[] = {kz_recorder_observer(recorder), extra ? *extra : (kz_observer){0},
                               kz_progress_begin(&progress, job->scenario, cli->quiet)};
    bool ok = kz_simulate(job->scenario, job->run, observers, 3, error) &&
              kz_recorder_finish(recorder, error);
    kz_progress_end(&progress);
    kz_recorder_free(recorder);
    return ok;
}

void kz_job_free(kz_job *job) {
    kz_run_free(job->run);
    kz_world_free(job->world);
    kz_scenario_free(job->scenario);
    *job = (kz_job){0};
}
