#include "api/commands/destination.h"

#include "base/text.h"
#include "ensemble/same_run.h"
#include "scenario/design_spec.h"

#include <stdlib.h>

static const char *command_of(const kz_destination *self) {
    return self->call->command->help.name;
}

static const char *kind_of(const kz_destination *self) {
    return self->study ? self->study : "run";
}

int kz_destination_replicates(const kz_destination *self, const kz_scenario *scenario) {
    const char *command = command_of(self);
    if (strcmp(command, "design") == 0)
        return scenario->design->replicates;
    return strcmp(command, "optimise") == 0 ? scenario->optimise.replicates : scenario->replicates;
}

bool kz_destination_read_scenario(kz_destination *self, kz_job *job, kz_error *error) {
    const kz_call *call = self->call;
    const char *need = "--output, beside which the checkpoint lies";
    self->checkpoint_seconds = KZ_DEFAULT_CHECKPOINT_SECONDS;
    if (!kz_call_check_use(call, "resume", !call->in_memory, need, error) ||
        !kz_call_check_use(call, "checkpoint-seconds", !call->in_memory, need, error) ||
        !kz_call_number(call, "checkpoint-seconds", 0, 1e6, &self->checkpoint_seconds, error))
        return false;
    /* How a resumed scenario is checked depends on what lies at the output that it names. */
    bool resume = kz_call_has(call, "resume");
    job->scenario = kz_call_scenario(call, call->operands[0], NULL,
                                     &(kz_overrides){.begun_by_0_1 = resume && !self->study},
                                     resume ? NULL : &call->notes, error);
    return job->scenario;
}

bool kz_destination_has_checkpoint(const kz_destination *self) {
    return self->checkpoint &&
           (kz_checkpoint_exists(self->checkpoint) || kz_replicate_checkpoints_exist(self->path));
}

bool kz_destination_remove_checkpoint(kz_destination *self, kz_error *error) {
    return self->journal ? kz_trial_journal_remove(self->journal, error)
                         : kz_checkpoint_remove(self->checkpoint, error);
}

/* Refuses a checkpoint, unless it is to be discarded, or is this command's and to be resumed. */
static bool check_checkpoint(const kz_destination *self, bool may_resume, kz_error *error) {
    const char *path = kz_checkpoint_path(self->checkpoint);
    if (!kz_destination_has_checkpoint(self) ||
        (kz_call_has(self->call, "overwrite") && !may_resume))
        return true;
    char owner[KZ_COMMAND_NAME_SIZE] = "run";
    if (kz_checkpoint_exists(self->checkpoint))
        kz_checkpoint_command(self->path, owner);
    if (kz_is_among(owner, "run|calibrate|sweep|optimise|design") &&
        strcmp(owner, command_of(self)) != 0)
        return kz_refuse(error,
                         "%s holds unfinished work of kudzu %s; finish that with --resume, discard "
                         "it with --overwrite and no --resume, or name another file with -o",
                         path, owner);
    return may_resume || kz_refuse(error,
                                   "%s holds an unfinished %s; go on with --resume, start again "
                                   "with --overwrite, or name another file with -o",
                                   path, kind_of(self));
}

static kz_result *open_old_result(const kz_destination *self) {
    kz_result *old = kz_result_open_if_any(self->path);
    if (!old || strcmp(old->study ? old->study : "run", kind_of(self)) == 0)
        return old;
    kz_result_close(old);
    return NULL;
}

static bool open_checkpoint(kz_destination *self, kz_error *error) {
    if (kz_checkpoint_exists(self->checkpoint))
        return (self->saved = self->journal ? kz_trial_journal_open(self->journal, error)
                                            : kz_checkpoint_open(self->checkpoint, error));
    if (kz_replicate_checkpoints_identify(self->path, &self->of_replicates))
        self->saved = &self->of_replicates;
    return true;
}

bool kz_destination_find(kz_destination *self, const char *path, kz_error *error) {
    const kz_call *call = self->call;
    /* The scenario that holds the path may be read again. */
    if (!(self->path = kz_copy_text(path, error)))
        return false;
    bool resume = kz_call_has(call, "resume");
    self->seen = kz_disk_stamp(path);
    if (!kz_call_spare_inputs(call, path, error) ||
        !kz_check_file_kind(path, KZ_FILE_RESULT, error) ||
        !(self->checkpoint = kz_checkpoint_find(path, error)) ||
        (self->study && !(self->journal = kz_trial_journal_find(path, command_of(self), error))) ||
        !check_checkpoint(self, resume, error))
        return false;
    self->old = open_old_result(self);
    return ((resume && self->old) || kz_call_may_write(call, path, error)) &&
           (!resume || open_checkpoint(self, error));
}

/* Without --resume or --overwrite, an old result has been refused. */
static bool continues_old_result(const kz_destination *self) {
    return self->old && !kz_call_has(self->call, "overwrite");
}

/* The run or study that --resume takes up, or NULL. */
static const kz_result_header *earlier_of(const kz_destination *self) {
    return self->saved ? self->saved : continues_old_result(self) ? &self->old->header : NULL;
}

static bool is_of_0_1(const kz_result *result) {
    return strncmp(result->version, "0.1.", strlen("0.1.")) == 0;
}

/* Whether that keeps the grid and the steps of version 0.1; see kz_overrides. A stopped result
 * without a checkpoint starts at step 0, and so keeps nothing of its version. */
static bool was_begun_by_0_1(const kz_destination *self) {
    if (self->saved)
        return kz_checkpoint_was_begun_by_0_1(self->checkpoint);
    return continues_old_result(self) && !self->old->stopped_early && is_of_0_1(self->old);
}

/* Rank 0's text, or "" if it has none. The caller frees it. */
static char *broadcast_text(kz_ranks *ranks, const char *text, kz_error *error) {
    uint64_t length = text ? strlen(text) : 0;
    kz_ranks_broadcast(ranks, &length, sizeof length);
    char *copy = kz_allocate(length + 1, 1, error);
    if (!kz_ranks_agree(ranks, copy, error) || !copy) {
        free(copy);
        return NULL;
    }
    memcpy(copy, text ? text : "", text ? length + 1 : 1);
    kz_ranks_broadcast(ranks, copy, length + 1);
    return copy;
}

static bool take_earlier_order(kz_job *job, const char *earlier_text, kz_error *error) {
    kz_scenario *reordered = NULL;
    if (*earlier_text &&
        !kz_scenario_in_earlier_order(job->scenario, earlier_text, &reordered, error))
        return false;
    if (reordered) {
        job->as_written = job->scenario;
        job->scenario = reordered;
    }
    return true;
}

bool kz_destination_settle_scenario(kz_destination *self, kz_job *job, kz_error *error) {
    const kz_call *call = self->call;
    kz_ranks *ranks = call->ranks;
    self->notes = call->notes;
    if (!kz_call_has(call, "resume"))
        return kz_ranks_agree(ranks, kz_job_settle_seed(job, call, NULL, error), error);
    const kz_result_header *earlier = earlier_of(self);
    bool begun_by_0_1 = was_begun_by_0_1(self);
    kz_ranks_broadcast(ranks, &begun_by_0_1, sizeof begun_by_0_1);
    char *text = broadcast_text(ranks, earlier ? earlier->scenario : NULL, error);
    self->notes.lenient = self->resuming = text && *text;
    bool ok = text &&
              kz_ranks_agree(ranks, kz_job_read_again(job, call, begun_by_0_1, &self->notes, error),
                             error) &&
              kz_ranks_agree(ranks,
                             kz_job_settle_seed(job, call, earlier, error) &&
                                 take_earlier_order(job, text, error),
                             error);
    free(text);
    return ok;
}

/* Without `replicates`, these take more than the 1 that their scenario's text shows. */
static bool has_same_replicates(const kz_destination *self, const char *path, double before,
                                const kz_job *job, kz_error *error) {
    int now = kz_destination_replicates(self, job->scenario);
    return !kz_is_among(command_of(self), "optimise|design") || before == now ||
           kz_refuse(
               error,
               "the scenario has changed since %s was written: replicates was %.0f, and is "
               "now %d; undo the change, or start again with --overwrite in place of --resume",
               path, before, now);
}

static bool is_unchanged(const kz_destination *self, kz_earlier_run earlier, double replicates,
                         const kz_job *job, kz_error *error) {
    return has_same_replicates(self, earlier.path, replicates, job, error) &&
           kz_is_same_run(earlier, command_of(self), job->scenario, job->world->files,
                          job->world->file_count, error);
}

static bool old_result_is_unchanged(const kz_destination *self, const kz_job *job,
                                    kz_error *error) {
    const kz_array *scored = kz_arrays_find(&self->old->arrays, "winner_replicates");
    double replicates = scored && scored->numbers && scored->rows ? scored->numbers[0]
                                                                  : self->old->header.replicates;
    kz_earlier_run earlier = {self->path, &self->old->header, is_of_0_1(self->old)};
    /* With a checkpoint that fits, it is another run's result that is in the way. */
    return is_unchanged(self, earlier, replicates, job, error) ||
           (self->saved &&
            kz_refuse(error, "%s exists; replace it with --overwrite beside --resume", self->path));
}

bool kz_destination_check(kz_destination *self, const kz_job *job, kz_error *error) {
    if (!self->path)
        return true;
    kz_earlier_run saved = {kz_checkpoint_path(self->checkpoint), self->saved,
                            job->scenario->begun_by_0_1};
    if (!kz_job_spare_inputs(job, self->path, error) ||
        (self->saved && !is_unchanged(self, saved, self->saved->replicates, job, error)) ||
        (continues_old_result(self) && !old_result_is_unchanged(self, job, error)))
        return false;
    self->finished = continues_old_result(self) && !self->old->stopped_early;
    if (!self->finished)
        return true;
    kz_note(&self->call->notes, KZ_NOTE, "%s is finished already", self->path);
    return kz_destination_remove_checkpoint(self, error);
}

bool kz_destination_begin(kz_destination *self, const kz_temporary_file *temporary,
                          kz_error *error) {
    if (!self->path)
        return true;
    if (!kz_temporary_file_check_target(temporary, self->seen, error))
        return false;
    if (self->saved)
        return true;
    /* Another command may have left one while this one was loading. */
    if (kz_checkpoint_exists(self->checkpoint) && !check_checkpoint(self, false, error))
        return false;
    if (kz_call_has(self->call, "resume"))
        kz_note(&self->call->notes, KZ_NOTE, "there is no checkpoint, so the %s starts %s",
                kind_of(self), self->study ? "from its first run" : "at step 0");
    return kz_destination_remove_checkpoint(self, error);
}

const char *kz_destination_reason_to_keep(const kz_destination *self, bool has_less) {
    if (!self->old)
        return kz_is_result(self->path) ? "is another result" : NULL;
    if (!self->old->stopped_early)
        return "is a finished result";
    return has_less && continues_old_result(self) ? "may hold more of this work" : NULL;
}

void kz_destination_end(kz_destination *self, bool complete) {
    const kz_notes *notes = &self->call->notes;
    kz_error failure;
    if (!self->path)
        return;
    if (complete && !kz_destination_remove_checkpoint(self, &failure))
        kz_note(notes, KZ_WARNING, "%s", failure.message);
    if (!complete && kz_destination_has_checkpoint(self))
        kz_note(notes, KZ_NOTE, "the same command with --resume goes on from %s",
                kz_checkpoint_path(self->checkpoint));
}

void kz_destination_free(kz_destination *self) {
    kz_result_close(self->old);
    kz_trial_journal_close(self->journal);
    kz_checkpoint_close(self->checkpoint);
    kz_result_header_free(&self->of_replicates);
    free(self->path);
    *self = (kz_destination){0};
}
