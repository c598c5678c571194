#include "api/commands/study_job.h"

#include "base/clock.h"
#include "ensemble/description.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Under --resume, the files beside an earlier result or checkpoint may be its own. */
static bool is_resumed(const kz_destination *destination) {
    return kz_call_has(destination->call, "resume") && (destination->old || destination->saved);
}

bool kz_study_job_add_side_file(kz_study_job *self, const char *base, int stem, const char *ending,
                                kz_error *error) {
    const kz_call *call = self->destination.call;
    size_t size = (size_t)stem + strlen(ending) + 1;
    char *path = kz_allocate(size, 1, error);
    if (!path)
        return false;
    snprintf(path, size, "%.*s%s", stem, base, ending);
    self->side_files[self->side_file_count++] = (kz_side_file){path, .seen = kz_disk_stamp(path)};
    return is_resumed(&self->destination) ? kz_call_spare_inputs(call, path, error)
                                          : kz_call_may_write(call, path, error);
}

static bool read_scenario(kz_study_job *self, kz_study_stages stages, kz_error *error) {
    const kz_call *call = self->destination.call;
    return kz_destination_read_scenario(&self->destination, &self->job, error) &&
           stages.check_scenario(stages.context, error) &&
           (call->ranks->rank > 0 || call->in_memory || stages.name_files(stages.context, error));
}

static bool load(kz_study_job *self, kz_study_stages stages, kz_error *error) {
    kz_job_size size = {.runs = stages.runs_of(self->job.scenario)};
    return kz_job_load_world(&self->job, self->destination.call, size, &self->backend,
                             &self->destination.notes, error) &&
           stages.check_world(stages.context, error);
}

/* A place that cannot be written to is found before the study. */
static bool begin_files(kz_study_job *self, kz_error *error) {
    kz_destination *destination = &self->destination;
    const kz_job *job = &self->job;
    bool ok = kz_destination_check(destination, job, error);
    for (int i = 0; ok && i < self->side_file_count; i++)
        ok = kz_job_spare_inputs(job, self->side_files[i].path, error);
    if (!ok || destination->finished)
        return ok;
    ok = kz_describe_run(&self->header, job->scenario, job->world, self->backend, error) &&
         (self->writer = kz_writer_create(destination->path, &self->header, 1, error));
    for (int i = 0; ok && i < self->side_file_count; i++) {
        kz_side_file *file = &self->side_files[i];
        ok = kz_temporary_file_begin(&file->temporary, file->path, error) &&
             kz_temporary_file_check_target(&file->temporary, file->seen, error);
    }
    if (!ok || !kz_destination_begin(destination, kz_writer_temporary(self->writer), error))
        return false;
    if (destination->saved)
        kz_note(&destination->call->notes, KZ_NOTE,
                "resuming after %" PRId64 " runs, with the seed %" PRIu64,
                kz_trial_journal_length(destination->journal), job->scenario->seed);
    return true;
}

/* Each stage ends with all ranks agreeing, so that a bad input is reported once. */
bool kz_study_job_set_up(kz_study_job *self, kz_study_stages stages, kz_error *error) {
    kz_destination *destination = &self->destination;
    const kz_call *call = destination->call;
    kz_ranks *ranks = call->ranks;
    self->start = kz_seconds();
    if (!kz_ranks_agree(ranks, read_scenario(self, stages, error), error) ||
        !kz_destination_settle_scenario(destination, &self->job, error) ||
        !kz_ranks_agree(ranks, load(self, stages, error), error) ||
        !kz_ranks_agree(ranks, kz_job_matches_ranks(&self->job, ranks, error), error))
        return false;
    kz_call_heed_stops(call);
    if (!kz_ranks_agree(ranks, ranks->rank > 0 || begin_files(self, error), error))
        return false;
    kz_ranks_broadcast(ranks, &destination->finished, sizeof destination->finished);
    self->study = kz_job_study(&self->job, call, self->backend);
    self->study.journal = destination->journal;
    return true;
}

void kz_study_job_start(kz_study_job *self) {
    const kz_destination *destination = &self->destination;
    const kz_scenario *scenario = self->job.scenario;
    if (destination->journal)
        kz_trial_journal_begin(destination->journal, &self->header,
                               kz_destination_replicates(destination, scenario),
                               destination->checkpoint_seconds, &destination->call->notes);
    kz_stopper_watch(&destination->call->run->stopper, self->backend);
}

void kz_study_job_stop(kz_study_job *self) {
    const kz_call *call = self->destination.call;
    kz_stopper_unwatch(&call->run->stopper);
    call->record->stopped = self->study.stopped_early;
    if (self->study.stopped_early && self->destination.journal)
        kz_trial_journal_save(self->destination.journal);
}

static bool have_same_bytes(const char *path, const char *other_path) {
    FILE *file = fopen(path, "rb");
    FILE *other = fopen(other_path, "rb");
    bool same = file && other;
    for (int byte = 0; same && byte != EOF;)
        same = (byte = getc(file)) == getc(other);
    if (file)
        fclose(file);
    if (other)
        fclose(other);
    return same;
}

/* A side file with no result beside it may be from a study that was killed between the two. Any
 * other is someone else's. */
static bool is_foreign(const kz_study_job *self, const kz_side_file *file) {
    return !self->destination.old && !kz_call_has(self->destination.call, "overwrite") &&
           file->seen.inode && !have_same_bytes(file->temporary.path, file->temporary.target);
}

bool kz_study_job_keep_both(const kz_study_job *self, kz_side_file *file, kz_error *error) {
    kz_temporary_file *temporary = &file->temporary;
    if (!kz_temporary_files_retarget(&temporary, 1, "new", error))
        return false;
    kz_note(&self->destination.call->notes, KZ_WARNING,
            "%s is another file, and was left as it is; this one is in %s", file->path,
            temporary->target);
    return true;
}

static bool commit_side_file(const kz_study_job *self, kz_side_file *file, bool diverted,
                             kz_error *error) {
    return (diverted || !is_foreign(self, file) || kz_study_job_keep_both(self, file, error)) &&
           kz_temporary_file_commit(&file->temporary, error);
}

/* What was stopped early replaces only what the same study left when it was stopped before. */
static bool must_divert(const kz_study_job *self, int count) {
    const kz_destination *destination = &self->destination;
    if (!destination->path || !self->study.stopped_early)
        return false;
    if (destination->old)
        return kz_destination_reason_to_keep(destination, !destination->saved);
    bool exists = access(destination->path, F_OK) == 0;
    for (int i = 0; i < count; i++)
        exists = exists || access(self->side_files[i].path, F_OK) == 0;
    return exists;
}

kz_result *kz_study_job_commit(kz_study_job *self, int count, kz_error *error) {
    const kz_destination *destination = &self->destination;
    kz_temporary_file *temporaries[1 + KZ_MAX_SIDE_FILES] = {kz_writer_temporary(self->writer)};
    for (int i = 0; i < count; i++)
        temporaries[1 + i] = &self->side_files[i].temporary;
    /* They must be on the disk before the checkpoint is removed. */
    bool durable = kz_destination_has_checkpoint(destination);
    for (int i = 0; i <= count; i++)
        temporaries[i]->durable = temporaries[i]->durable || durable;
    bool diverted = must_divert(self, count);
    if (!kz_arrays_is_sound(kz_writer_arrays(self->writer), error) ||
        (diverted && !kz_temporary_files_retarget(temporaries, 1 + count, "stopped", error)))
        return NULL;
    /* A side file that fails must not cost the result. */
    bool ok = true;
    for (int i = 0; i < count; i++)
        ok = commit_side_file(self, &self->side_files[i], diverted, error) && ok;
    ok = (self->header.warnings = kz_call_warning_lines(destination->call, error)) &&
         kz_writer_finish_study(self->writer, destination->study, self->study.stopped_early,
                                error) &&
         ok;
    const char *path = diverted ? temporaries[0]->target : destination->path;
    return ok ? kz_writer_result(self->writer, path, error) : NULL;
}

/* A finished study lacks its page if it was killed just before that. */
bool kz_study_job_write_page(kz_study_job *self, kz_side_file *page, kz_result *result,
                             kz_error *error) {
    kz_temporary_file *temporary = &page->temporary;
    bool in_the_way = page->seen.inode && !kz_call_has(self->destination.call, "overwrite");
    if (self->destination.finished)
        return in_the_way || (kz_temporary_file_begin(temporary, page->path, error) &&
                              kz_report(&result, 1, NULL, temporary, error));
    return (!in_the_way || kz_study_job_keep_both(self, page, error)) &&
           kz_report(&result, 1, NULL, temporary, error);
}

void kz_study_job_end(kz_study_job *self, bool complete) {
    if (self->study.scenario && !self->destination.finished)
        kz_destination_end(&self->destination, complete);
    kz_destination_free(&self->destination);
    for (int i = 0; i < self->side_file_count; i++) {
        kz_temporary_file_free(&self->side_files[i].temporary);
        free(self->side_files[i].path);
    }
    kz_writer_free(self->writer);
    kz_result_header_free(&self->header);
    kz_job_free(&self->job);
    if (self->backend)
        self->backend->close(self->backend);
}
