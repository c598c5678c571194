#include "api/job.h"

#include "base/text.h"
#include "ensemble/as_written.h"
#include "ensemble/forecast_scenario.h"
#include "result/warnings.h"
#include "scenario/forecast_spec.h"
#include "scenario/schema/document.h"
#include "scenario/uses.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

static bool suits_command(const kz_scenario *scenario, const kz_call *call, kz_error *error) {
    if (!scenario->forecast || kz_is_among(call->command->help.name, "forecast|check"))
        return true;
    bool has_start = scenario->population.introduction_count || kz_call_has(call, "posterior") ||
                     kz_value_find(scenario->document->root, "posterior");
    return (scenario->forecast->has_run && has_start) ||
           kz_refuse(error,
                     "%s is a forecast's scenario, with no %s to simulate. Use `kudzu forecast` on "
                     "it; to simulate what that fits, give a scenario with a `time` the result as "
                     "--posterior",
                     scenario->document->path,
                     scenario->forecast->has_run ? "`introductions`" : "`time`");
}

/* A forecast may share its scenario with a plan that names the result as its posterior. */
static kz_scenario *scenario_for(const kz_call *call, kz_document *document, const kz_notes *notes,
                                 kz_error *error) {
    kz_value *posterior = document ? kz_value_find(document->root, "posterior") : NULL;
    if (posterior && strcmp(call->command->help.name, "forecast") == 0)
        kz_value_remove(posterior);
    return kz_scenario_with_forecast(document, kz_call_text(call, "posterior"), notes, error);
}

/* `seed` overrides all else, unless it is NULL. */
static kz_scenario *read_scenario(const kz_call *call, const char *path, const char *text,
                                  const kz_overrides *first, const char *seed,
                                  const kz_notes *notes, kz_error *error) {
    int first_count = first ? first->count : 0;
    char **settings = (char **)kz_allocate((size_t)first_count + (size_t)call->given_count + 1,
                                           sizeof(char *), error);
    int count = 0;
    bool ok = settings;
    for (int i = 0; ok && i < first_count; i++)
        ok = add_setting(settings, &count, "set", first->settings[i], error);
    for (int i = 0; ok && i < call->given_count; i++) {
        const char *option = call->given[i].name;
        if (strcmp(option, "set") == 0 || strcmp(option, "seed") == 0 ||
            strcmp(option, "replicates") == 0)
            ok = add_setting(settings, &count, option, call->given[i].value, error);
    }
    ok = ok && (!seed || add_setting(settings, &count, "seed", seed, error));
    kz_overrides overrides = {.settings = (const char *const *)settings,
                              .count = count,
                              .begun_by_0_1 = first && first->begun_by_0_1,
                              .memory = call->memory};
    text = text ? text : kz_inputs_scenario(&call->run->inputs, path);
    if (ok && !text && strchr(path, '=') && strchr(path, ';') && access(path, F_OK) != 0)
        ok = kz_refuse(error, "a scenario's text stands where its path should; save it to a file, "
                              "or name it with kudzu_give_scenario");
    kz_scenario *scenario =
        ok ? scenario_for(call, kz_document_read(text, path, &overrides, error), notes, error)
           : NULL;
    while (count)
        free(settings[--count]);
    free((void *)settings);
    if (!scenario || suits_command(scenario, call, error))
        return scenario;
    kz_scenario_free(scenario);
    return NULL;
}

kz_scenario *kz_call_scenario(const kz_call *call, const char *path, const char *text,
                              const kz_overrides *first, const kz_notes *notes, kz_error *error) {
    return read_scenario(call, path, text, first, NULL, notes, error);
}

static bool read_again(kz_job *job, const kz_call *call, bool begun_by_0_1, const char *seed,
                       const kz_notes *notes, kz_error *error) {
    kz_scenario *old = job->scenario;
    job->scenario =
        read_scenario(call, call->operands[0], old->document->text,
                      &(kz_overrides){.begun_by_0_1 = begun_by_0_1}, seed, notes, error);
    kz_scenario_free(old);
    return job->scenario;
}

bool kz_job_read_again(kz_job *job, const kz_call *call, bool begun_by_0_1, const kz_notes *notes,
                       kz_error *error) {
    return read_again(job, call, begun_by_0_1, NULL, notes, error);
}

bool kz_job_settle_seed(kz_job *job, const kz_call *call, const kz_result_header *earlier,
                        kz_error *error) {
    uint64_t seed = earlier ? earlier->seed : job->scenario->seed;
    kz_ranks_broadcast(call->ranks, &seed, sizeof seed);
    if (!job->scenario->seed_was_picked || seed == job->scenario->seed)
        return true;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, seed);
    return read_again(job, call, job->scenario->begun_by_0_1, digits, NULL, error);
}

bool kz_job_spare_inputs(const kz_job *job, const char *output, kz_error *error) {
    for (int i = 0; i < job->world->file_count; i++)
        if (!job->world->files[i].in_memory &&
            !kz_call_spare_input(output, job->world->files[i].path, error))
            return false;
    /* Files of other dates than the run's are inputs too, though it does not read them. */
    for (int i = 0; i < job->scenario->layer_count; i++)
        for (int file = 0; file < job->scenario->layers[i].file_count; file++)
            if (!kz_call_spare_input(output, job->scenario->layers[i].files[file], error))
                return false;
    for (const kz_include *each = job->scenario->document->includes; each; each = each->next)
        if (!kz_call_spare_input(output, each->path, error))
            return false;
    return true;
}

/* Whether KEY=VALUE gives the key a value: by its path, in which dots and brackets are alike, or
 * in a group that holds it. */
static bool gives_key(const char *setting, const char *key) {
    const char *const marks = ".[] \t";
    const char *name = strrchr(key, '.');
    for (;;) {
        setting += strspn(setting, marks);
        key += strspn(key, marks);
        if (*setting == '=')
            return !*key || strstr(setting, name && name[1] != '[' ? name + 1 : "");
        size_t length = strcspn(key, marks);
        if (!length || length != strcspn(setting, ".[] \t=") || strncmp(setting, key, length) != 0)
            return false;
        setting += length;
        key += length;
    }
}

static const char *find_setting(const kz_call *call, const char *key) {
    for (int i = 0; i < call->given_count; i++)
        if (strcmp(call->given[i].name, "set") == 0 && gives_key(call->given[i].value, key))
            return call->given[i].value;
    return NULL;
}

bool kz_call_check_varied(const kz_call *call, const char *const *keys, int count,
                          kz_error *error) {
    for (int i = 0; i < count; i++) {
        const char *setting = find_setting(call, keys[i]);
        if (setting)
            return kz_refuse(
                error,
                "--set %.200s would be lost, since `%s` varies %s. To hold it still, "
                "take it out of `%s` in the scenario; to let it vary, do not set it here",
                setting, call->command->help.name, keys[i], call->command->help.name);
    }
    return true;
}

bool kz_job_open_posterior(kz_job *job, const kz_call *call, const kz_scenario *scenario,
                           kz_error *error) {
    if (job->forecast)
        return kz_forecast_posterior_load(job->forecast, job->world, scenario->replicates, error);
    if (!kz_posterior_open(&job->posterior, kz_call_text(call, "posterior"), scenario, job->world,
                           &call->notes, error))
        return false;
    if (!job->posterior.file)
        return true;
    kz_result_pass_on_warnings(job->posterior.file, &call->notes);
    const kz_variation *drawn = &job->posterior.draws.variation;
    for (int i = 0; i < drawn->key_count; i++) {
        const char *setting = find_setting(call, drawn->keys[i]);
        if (setting)
            return kz_refuse(error,
                             "--set %.200s would be lost, since %sposterior draws %s for each "
                             "replicate. To hold it still, add --set 'posterior.except=%s'",
                             setting, kz_call_has(call, "posterior") ? "--" : "the ",
                             drawn->keys[i], drawn->keys[i]);
    }
    return true;
}

bool kz_job_check_as_written(const kz_job *job, const kz_priors *priors, const kz_notes *notes,
                             kz_error *error) {
    const kz_variation *drawn = job->posterior.file ? &job->posterior.draws.variation : NULL;
    return kz_check_as_written(job->scenario, job->world, priors, drawn, notes, error);
}

bool kz_job_start(kz_job *job, const kz_call *call, int runs, kz_backend **backend,
                  const kz_notes *notes, kz_error *error) {
    kz_job_size size = {{.maps = job->scenario->output.maps}, runs};
    bool may_choose = !*backend;
    kz_backend_options given;
    if (!kz_call_backend_options(call, &given, error) ||
        !kz_job_load_world(job, call, size, backend, notes, error) ||
        !kz_job_open_posterior(job, call, job->scenario, error))
        return false;
    kz_parameter_draws plain = {.variation = {job->scenario, job->world}};
    kz_parameter_draws draws = job->posterior.file ? job->posterior.draws : plain;
    job->runner = kz_runner_create(draws, *backend, given.threads, error);
    /* Only now is it known what the sums over replicates take. */
    if (!job->runner && may_choose && kz_job_fall_back_to_cpu(job, call, backend, error))
        job->runner = kz_runner_create(draws, *backend, given.threads, error);
    job->run = job->runner ? job->runner->own.run : NULL;
    return job->runner;
}

bool kz_job_matches_ranks(const kz_job *job, const kz_ranks *ranks, kz_error *error) {
    char *text = kz_scenario_text(job->scenario, error);
    uint32_t own[2] = {text ? libdeflate_crc32(0, text, strlen(text)) : 0, 0};
    bool ok = text;
    free(text);
    for (int i = 0; i < job->world->file_count; i++)
        own[1] = libdeflate_crc32(own[1], job->world->files[i].sha256,
                                  strlen(job->world->files[i].sha256));
    uint32_t first[2] = {own[0], own[1]};
    kz_ranks_broadcast(ranks, first, sizeof first);
    return ok &&
           (memcmp(own, first, sizeof own) == 0 ||
            kz_refuse(error, "its %s from rank 0's; give every rank the same command and files",
                      own[0] == first[0] ? "input files differ" : "scenario differs"));
}

bool kz_job_summarise_kernels(const kz_job *job, kz_kernel_visitor *visit, void *self,
                              kz_error *error) {
    const kz_kernels *lists[KZ_MAX_KERNEL_LISTS];
    for (int each = 0, count = kz_list_kernels(job->scenario, lists); each < count; each++) {
        const kz_kernels *list = lists[each];
        for (int i = 0; i < list->count; i++) {
            kz_kernel_summary summary;
            if (!kz_kernel_summarise(&list->entries[i], job->world, &summary, error))
                return false;
            visit(self, &list->entries[i], &summary);
        }
    }
    return true;
}

kz_recorder *kz_job_recorder(const kz_job *job, const kz_call *call, const char *path,
                             kz_error *error) {
    kz_call_heed_stops(call);
    return kz_recorder_create(path, job->scenario, job->world, job->runner->own.backend,
                              job->runner->threads, error);
}

typedef struct {
    const kz_call *call;
    const kz_scenario *scenario;
} progress_observer;

static bool tell_progress(void *self, kz_moment *moment, kz_error *error) {
    (void)error;
    const progress_observer *observer = self;
    const kz_scenario *scenario = observer->scenario;
    /* Steps that are only queued are not done. */
    int step = moment->measured ? moment->measured - 1 : 0;
    double all = (double)scenario->replicates * scenario->steps;
    double share = all ? ((double)moment->replicate * scenario->steps + step) / all : 1;
    kz_call_progress(
        observer->call,
        scenario->replicates > 1
            ? (kudzu_progress){share, "replicate", moment->replicate + 1, scenario->replicates}
            : (kudzu_progress){share, "step", step, scenario->steps});
    return true;
}

bool kz_job_simulate(const kz_job *job, const kz_call *call, kz_simulation plan, kz_observer extra,
                     kz_error *error) {
    kz_observer observers[] = {
        plan.recorder ? kz_recorder_observer(plan.recorder) : (kz_observer){0},
        extra,
        {tell_progress, tell_progress, &(progress_observer){call, job->scenario}}};
    plan.runner = job->runner;
    plan.stop = call->stop;
    plan.observers = observers;
    plan.observer_count = sizeof observers / sizeof *observers;
    plan.notes = &call->notes;
    kz_stopper_watch(&call->run->stopper, job->runner->own.backend);
    bool ok = kz_simulate(&plan, error);
    kz_stopper_unwatch(&call->run->stopper);
    return ok;
}

kz_study kz_job_study(const kz_job *job, const kz_call *call, kz_backend *backend) {
    return (kz_study){job->scenario,
                      job->world,
                      backend,
                      call->ranks,
                      &call->notes,
                      call->stop,
                      kz_call_count_runs,
                      .listener = (void *)call,
                      .posterior = job->posterior.file ? &job->posterior.draws : NULL};
}

void kz_job_free(kz_job *job) {
    kz_runner_free(job->runner);
    kz_posterior_close(&job->posterior);
    kz_world_free(job->world);
    kz_forecast_posterior_close(job->forecast);
    kz_scenario_free(job->scenario);
    kz_scenario_free(job->as_written);
    *job = (kz_job){0};
}
