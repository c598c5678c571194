#include "ensemble/replicate_checkpoints.h"

#include "ensemble/checkpoint_folder.h"
#include "ensemble/run_identity.h"
#include "ensemble/same_run.h"
#include "ensemble/state_fields.h"
#include "kernels/coroutines.h"

#include <stdatomic.h>
#include <stdlib.h>

static const char format[KZ_FORMAT_NAME_BYTES] = "kudzu replicate checkpoint 2";

/* Less work than this is quicker to do again than to save. */
static const double least_seconds = 1;

struct kz_replicate_checkpoints {
    kz_checkpoint_folder folder;
    const kz_scenario *scenario;
    kz_result_header identity; /* it borrows the world's inputs */
    double seconds;
    int *found; /* replicates that had a checkpoint at the start */
    size_t found_count;
    atomic_bool failed;
    kz_error failure;
};

kz_replicate_checkpoints *kz_replicate_checkpoints_create(const char *result,
                                                          const kz_scenario *scenario,
                                                          const kz_world *world, double seconds,
                                                          bool resuming, kz_error *error) {
    kz_replicate_checkpoints *self = kz_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->scenario = scenario;
    self->seconds = seconds;
    self->identity = (kz_result_header){.scenario = kz_scenario_text(scenario, error),
                                        .seed = scenario->seed,
                                        .inputs = world->files,
                                        .input_count = world->file_count};
    if (!self->identity.scenario || !kz_checkpoint_folder_find(&self->folder, result, error)) {
        kz_replicate_checkpoints_free(self);
        return NULL;
    }
    if (resuming)
        self->found = kz_checkpoint_folder_replicates(&self->folder, &self->found_count);
    return self;
}

void kz_replicate_checkpoints_free(kz_replicate_checkpoints *checkpoints) {
    if (!checkpoints)
        return;
    free(checkpoints->identity.scenario);
    free(checkpoints->found);
    free(checkpoints);
}

const char *kz_replicate_checkpoints_failure(const kz_replicate_checkpoints *checkpoints) {
    return checkpoints && checkpoints->failed ? checkpoints->failure.message : NULL;
}

/* The caller closes `own` and frees the rest, also after a failure. */
static bool open_replicate(const kz_checkpoint_folder *folder, int replicate,
                           kz_checkpoint_folder *own, kz_field_group *fields,
                           kz_result_header *header) {
    kz_error ignored;
    fields->file = &own->state;
    return kz_checkpoint_folder_of_replicate(folder, replicate, own, &ignored) &&
           kz_checkpoint_folder_is_filled(own) && kz_checkpoint_folder_read(own, &ignored) &&
           kz_identity_read(fields, format, header, &ignored);
}

bool kz_replicate_checkpoints_exist(const char *result) {
    kz_checkpoint_folder folder;
    size_t count = 0;
    if (kz_checkpoint_folder_find(&folder, result, &(kz_error){0}))
        free(kz_checkpoint_folder_replicates(&folder, &count));
    return count > 0;
}

bool kz_replicate_checkpoints_identify(const char *result, kz_result_header *header) {
    kz_checkpoint_folder folder;
    size_t count = 0;
    int *replicates = kz_checkpoint_folder_find(&folder, result, &(kz_error){0})
                          ? kz_checkpoint_folder_replicates(&folder, &count)
                          : NULL;
    bool found = false;
    for (size_t i = 0; !found && i < count; i++) {
        kz_checkpoint_folder own;
        kz_field_group fields = {0};
        found = open_replicate(&folder, replicates[i], &own, &fields, header);
        if (!found) {
            kz_result_header_free(header);
            *header = (kz_result_header){0};
        }
        kz_group_free(&fields);
        kz_checkpoint_folder_close(&own);
    }
    free(replicates);
    return found;
}

static bool each_field(const kz_replicate_saver *saver, int step, kz_field_visitor visitor) {
    return kz_run_each_field(saver->run, step, visitor) &&
           (!saver->buffer || kz_replicate_buffer_each_field(saver->buffer, step, visitor));
}

static bool restore(const kz_replicate_saver *saver, kz_error *error) {
    const kz_replicate_checkpoints *self = saver->checkpoints;
    kz_checkpoint_folder own;
    kz_field_group fields = {0};
    kz_result_header header = {0};
    kz_error ignored;
    int replicate;
    int step;
    bool usable = open_replicate(&self->folder, saver->replicate, &own, &fields, &header) &&
                  kz_is_same_run((kz_earlier_run){own.path, &header, false}, "run", self->scenario,
                                 self->identity.inputs, self->identity.input_count, &ignored) &&
                  kz_group_read_int(&fields, "replicate", saver->replicate, saver->replicate,
                                    &replicate, &ignored) &&
                  kz_group_read_int(&fields, "step", kz_run_step(saver->run) + 1,
                                    self->scenario->steps - 1, &step, &ignored);
    kz_field_transfer upload = {saver->backend, fields.file, &fields, .error = error};
    bool ok = !usable || (each_field(saver, step, (kz_field_visitor){kz_restore_field, &upload}) &&
                          kz_group_finish(&fields, error) &&
                          kz_run_resume(saver->run, replicate, step, error));
    free(upload.piece);
    kz_result_header_free(&header);
    kz_group_free(&fields);
    kz_checkpoint_folder_close(&own);
    return ok;
}

bool kz_replicate_saver_begin(kz_replicate_saver *saver, kz_error *error) {
    const kz_replicate_checkpoints *self = saver->checkpoints;
    if (!self)
        return true;
    saver->timer = kz_checkpoint_timer_start(self->seconds);
    saver->unsaved_since = kz_seconds();
    for (size_t i = 0; i < self->found_count; i++)
        if (self->found[i] == saver->replicate)
            return restore(saver, error);
    return true;
}

static bool save(const kz_replicate_saver *saver, int step, kz_error *error) {
    const kz_replicate_checkpoints *self = saver->checkpoints;
    kz_checkpoint_folder own;
    kz_field_transfer download = {saver->backend, &own.state, .error = error};
    bool ok = kz_checkpoint_folder_of_replicate(&self->folder, saver->replicate, &own, error) &&
              kz_checkpoint_folder_make(&self->folder, error) &&
              kz_checkpoint_folder_write(&own, error) &&
              kz_identity_write(&own.state, format, &self->identity, error) &&
              kz_field_write_int(&own.state, "replicate", saver->replicate, error) &&
              kz_field_write_int(&own.state, "step", step, error) &&
              each_field(saver, step, (kz_field_visitor){kz_save_field, &download}) &&
              kz_group_end(&own.state, error) && kz_checkpoint_folder_commit(&own, error);
    free(download.piece);
    kz_checkpoint_folder_close(&own);
    return ok;
}

void kz_replicate_saver_update(kz_replicate_saver *saver, bool stopping) {
    kz_replicate_checkpoints *self = saver->checkpoints;
    if (!self || !(kz_checkpoint_timer_is_due(&saver->timer) ||
                   (stopping && kz_seconds() - saver->unsaved_since >= least_seconds)))
        return;
    /* Reading the series waits for a GPU. A failure there comes up again at the next read. */
    int step = kz_run_step(saver->run);
    kz_series series;
    kz_error failure;
    if (!step || step == self->scenario->steps || kz_run_interruption(saver->run) ||
        !kz_run_series(saver->run, step, 1, &series, &failure))
        return;
    double start = kz_seconds();
    /* Or thousands of runs might have files open at once. */
    kz_allow_yield(false);
    if (!save(saver, step, &failure) && !atomic_exchange(&self->failed, true))
        self->failure = failure;
    kz_allow_yield(true);
    kz_checkpoint_timer_restart(&saver->timer, start);
    saver->unsaved_since = kz_seconds();
}
