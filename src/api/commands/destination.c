#include "api/commands/destination.h"

#include "base/text.h"
#include "ensemble/description.h"
#include "ensemble/same_run.h"

#include <stdio.h>
#include <stdlib.h>

static bool refuse_file(const char *path, kz_error *error) {
    return kz_refuse(error, "%s exists; replace it with --overwrite, or name another with -o",
                     path);
}

static bool refuse_checkpoint(const kz_destination *self, kz_error *error) {
    return kz_refuse(error,
                     "%s holds an unfinished run; go on with --resume, start again with "
                     "--overwrite, or name another file with -o",
                     kz_checkpoint_path(self->checkpoint));
}

bool kz_destination_find(kz_destination *self, const kz_call *call, const char *fallback,
                         kz_error *error) {
    if (call->in_memory)
        return kz_call_check_use(call, "resume", false,
                                 "--output, beside which the checkpoint lies", error);
    const char *path = kz_call_has(call, "output") ? kz_call_text(call, "output") : fallback;
    /* The scenario that holds the fallback may be read again. */
    self->written = self->path = kz_copy_text(path, error);
    if (!self->path)
        return false;
    self->seen = kz_disk_stamp(path);
    if (!kz_call_spare_inputs(call, path, error) ||
        !kz_check_file_kind(path, KZ_FILE_RESULT, error) ||
        !(self->checkpoint = kz_checkpoint_find(path, error)))
        return false;
    bool resume = kz_call_has(call, "resume");
    bool overwrite = kz_call_has(call, "overwrite");
    bool saved = kz_checkpoint_exists(self->checkpoint);
    if (saved && !resume && !overwrite)
        return refuse_checkpoint(self, error);
    kz_error ignored;
    self->old = kz_is_result(path) ? kz_result_open(path, &ignored) : NULL;
    if (!(resume && self->old) && !kz_call_output(call, path, error))
        return false;
    return !saved || !resume || (self->saved = kz_checkpoint_open(self->checkpoint, error));
}

const kz_result_header *kz_destination_earlier(const kz_destination *self, const kz_call *call) {
    if (self->saved)
        return self->saved;
    /* Without either option, an old result has been refused. */
    return self->old && !kz_call_has(call, "overwrite") ? &self->old->header : NULL;
}

static bool is_of_0_1(const kz_result *result) {
    return strncmp(result->version, "0.1.", strlen("0.1.")) == 0;
}

/* A stopped result without a checkpoint starts at step 0, and so keeps nothing of its version. */
bool kz_destination_was_begun_by_0_1(const kz_destination *self, const kz_call *call) {
    if (self->saved)
        return kz_checkpoint_was_begun_by_0_1(self->checkpoint);
    return kz_destination_earlier(self, call) && !self->old->stopped_early && is_of_0_1(self->old);
}

static bool check_unchanged(kz_destination *self, const kz_call *call, const kz_job *job,
                            kz_error *error) {
    bool guarded = self->old && !kz_call_has(call, "overwrite");
    kz_result_header now = {0};
    bool ok = kz_describe_run(&now, job->scenario, job->world, job->runner->own.backend, error) &&
              (!self->saved || kz_is_same_run(self->saved, job->scenario->begun_by_0_1, &now,
                                              kz_checkpoint_path(self->checkpoint), error)) &&
              (!guarded ||
               kz_is_same_run(&self->old->header, is_of_0_1(self->old), &now, self->path, error) ||
               (self->saved && refuse_file(self->path, error)));
    kz_result_header_free(&now);
    self->finished = ok && guarded && !self->old->stopped_early;
    return ok;
}

static bool restore(kz_destination *self, const kz_call *call, const kz_job *job, kz_error *error) {
    if (!kz_checkpoint_restore(self->checkpoint, job->runner, self->recorder, &self->bookmark,
                               error))
        return false;
    if (job->scenario->begun_by_0_1)
        kz_note(
            &call->notes, KZ_WARNING,
            "kudzu 0.1 began this run, so it is finished with that version's grid and steps, and "
            "may differ from a fresh one. To run it afresh, use --overwrite in place of --resume");
    int step = self->bookmark.step == KZ_NOT_BEGUN ? 0 : self->bookmark.step;
    if (job->scenario->replicates > 1)
        kz_note(&call->notes, KZ_NOTE, "resuming at step %d of replicate %d, with the seed %llu",
                step, self->bookmark.replicate, (unsigned long long)job->scenario->seed);
    else
        kz_note(&call->notes, KZ_NOTE, "resuming at step %d, with the seed %llu", step,
                (unsigned long long)job->scenario->seed);
    return true;
}

static kz_temporary_file *temporary_of(const kz_destination *self) {
    return kz_writer_temporary(kz_recorder_writer(self->recorder));
}

bool kz_destination_begin(kz_destination *self, const kz_call *call, const kz_job *job,
                          kz_error *error) {
    if (!self->path)
        return (self->recorder = kz_job_recorder(job, call, NULL, error));
    if (!kz_job_spare_inputs(job, self->path, error))
        return false;
    if (kz_destination_earlier(self, call) && !check_unchanged(self, call, job, error))
        return false;
    if (self->finished) {
        kz_note(&call->notes, KZ_NOTE, "%s is finished already", self->path);
        return kz_checkpoint_remove(self->checkpoint, error);
    }
    self->recorder = kz_job_recorder(job, call, self->path, error);
    if (!self->recorder || !kz_temporary_file_check_target(temporary_of(self), self->seen, error))
        return false;
    if (self->saved)
        return restore(self, call, job, error);
    /* Another run may have left one while this one was loading. */
    if (kz_checkpoint_exists(self->checkpoint) && !kz_call_has(call, "overwrite"))
        return refuse_checkpoint(self, error);
    if (kz_call_has(call, "resume"))
        kz_note(&call->notes, KZ_NOTE, "there is no checkpoint, so the run starts at step 0");
    return kz_checkpoint_remove(self->checkpoint, error);
}

bool kz_destination_restart(kz_destination *self, const kz_call *call, const kz_job *job,
                            kz_error *error) {
    kz_recorder_free(self->recorder);
    self->saved = NULL;
    self->recorder = kz_job_recorder(job, call, self->path, error);
    return self->recorder && kz_checkpoint_remove(self->checkpoint, error);
}

/* Why a stopped run must leave what is at the path, or NULL. */
static const char *reason_to_spare(const kz_destination *self, const kz_call *call) {
    if (!self->old)
        return kz_is_result(self->path) ? "is another result" : NULL;
    if (!self->old->stopped_early)
        return "is a finished result";
    bool less = kz_recorder_has_less(self->recorder, &self->old->header);
    return less && !kz_call_has(call, "overwrite") ? "holds more of this run" : NULL;
}

static bool keep_warnings(const kz_destination *self, const kz_call *call, kz_error *error) {
    char *warnings = kz_call_warning_lines(call, error);
    kz_recorder_keep_warnings(self->recorder, warnings);
    return warnings;
}

static bool finish(kz_destination *self, const kz_call *call, const kz_job *job, kz_error *error) {
    kz_temporary_file *temporary = temporary_of(self);
    bool complete = kz_recorder_is_complete(self->recorder);
    const char *spared = complete ? NULL : reason_to_spare(self, call);
    temporary->durable = temporary->durable || kz_checkpoint_exists(self->checkpoint);
    if (!keep_warnings(self, call, error) ||
        (spared && !kz_temporary_files_divert(&temporary, 1, "stopped", error)) ||
        !kz_recorder_finish(self->recorder, job->runner, error))
        return false;
    if (spared) {
        kz_note(&call->notes, KZ_WARNING, "%s %s, and was left as it is", self->path, spared);
        self->written = temporary->target;
    }
    kz_error left;
    if (complete && !kz_checkpoint_remove(self->checkpoint, &left))
        kz_note(&call->notes, KZ_WARNING, "%s", left.message);
    return true;
}

bool kz_destination_end(kz_destination *self, const kz_call *call, const kz_job *job,
                        bool simulated, kz_error *error) {
    if (!self->path)
        return simulated && keep_warnings(self, call, error) &&
               kz_recorder_finish(self->recorder, job->runner, error);
    bool ok = simulated && finish(self, call, job, error);
    if (kz_checkpoint_exists(self->checkpoint))
        kz_note(&call->notes, KZ_NOTE, "the same command with --resume goes on from %s",
                kz_checkpoint_path(self->checkpoint));
    return ok;
}

kz_result *kz_destination_result(const kz_destination *self, kz_error *error) {
    return self->finished
               ? kz_result_open(self->path, error)
               : kz_writer_result(kz_recorder_writer(self->recorder), self->written, error);
}

void kz_destination_free(kz_destination *self) {
    kz_recorder_free(self->recorder);
    kz_result_close(self->old);
    kz_checkpoint_close(self->checkpoint);
    free(self->path);
    *self = (kz_destination){0};
}
