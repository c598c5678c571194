/* A checkpoint's state is the name of its format and one group of named fields. A reader takes each
 * by name. It refuses a field that it does not know, and one that is missing unless that is
 * optional; so a new field needs no new format, and a change of meaning needs a new name. */
#include "ensemble/checkpoint.h"

#include "ensemble/checkpoint_folder.h"
#include "ensemble/checkpoint_format_1.h"
#include "ensemble/run_identity.h"
#include "ensemble/state_fields.h"
#include "result/journal.h"

#include <stdlib.h>

#define FORMAT_2 "kudzu checkpoint 2"
#define FORMAT_1_1 "kudzu checkpoint 1.1"
#define FORMAT_1 "kudzu checkpoint 1" /* the layout of 1.1, for a run that version 0.1 began */

static const kz_number_type UINT64 = {'u', 8};

struct kz_checkpoint {
    kz_checkpoint_folder folder;
    kz_field_group fields; /* of the state that is open */
    kz_result_header opened;
    bool is_format_1; /* or 1.1 */
    bool begun_by_0_1;
    /* A journal only grows, so that of a run which began in format 1 keeps that part as it is. */
    uint64_t format_1_journal_bytes;
};

kz_checkpoint *kz_checkpoint_find(const char *result, kz_error *error) {
    kz_checkpoint *checkpoint = kz_allocate(1, sizeof *checkpoint, error);
    if (checkpoint && kz_checkpoint_folder_find(&checkpoint->folder, result, error))
        return checkpoint;
    free(checkpoint);
    return NULL;
}

void kz_checkpoint_close(kz_checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    kz_checkpoint_folder_close(&checkpoint->folder);
    kz_group_free(&checkpoint->fields);
    kz_result_header_free(&checkpoint->opened);
    free(checkpoint);
}

const char *kz_checkpoint_path(const kz_checkpoint *checkpoint) {
    return checkpoint->folder.path;
}

bool kz_checkpoint_exists(const kz_checkpoint *checkpoint) {
    return kz_checkpoint_folder_is_filled(&checkpoint->folder);
}

bool kz_checkpoint_was_begun_by_0_1(const kz_checkpoint *checkpoint) {
    return checkpoint->begun_by_0_1;
}

bool kz_checkpoint_remove(kz_checkpoint *checkpoint, kz_error *error) {
    return kz_checkpoint_folder_remove(&checkpoint->folder, error);
}

static bool each_field(const kz_ensemble_runner *runner, kz_run_position position,
                       kz_field_visitor visitor) {
    if (position.step != KZ_NOT_BEGUN &&
        (!kz_run_each_field(runner->own.run, position.step, visitor) ||
         (runner->replicate_buffer &&
          !kz_replicate_buffer_each_field(runner->replicate_buffer, position.step, visitor))))
        return false;
    return !runner->ensemble || !position.replicate ||
           kz_ensemble_each_field(runner->ensemble, visitor);
}

static bool list_fields(kz_checkpoint *checkpoint, kz_error *error) {
    kz_field_group *fields = &checkpoint->fields;
    kz_group_free(fields);
    fields->file = &checkpoint->folder.state;
    char format[KZ_FORMAT_NAME_BYTES + 1] = "";
    if (!kz_serialiser_pass(fields->file, format, KZ_FORMAT_NAME_BYTES, error))
        return false;
    checkpoint->begun_by_0_1 = strcmp(format, FORMAT_1) == 0;
    checkpoint->is_format_1 = checkpoint->begun_by_0_1 || strcmp(format, FORMAT_1_1) == 0;
    if (checkpoint->is_format_1) {
        checkpoint->format_1_journal_bytes = checkpoint->folder.journal.end;
        return kz_format_1_list_header(fields, error);
    }
    if (strcmp(format, FORMAT_2) != 0)
        return kz_refuse(error,
                         "%s is from a later version (%.64s); resume with that one, or start again "
                         "with --overwrite in place of --resume",
                         fields->file->path, format);
    int begun_by_0_1 = 0;
    bool ok = kz_group_open(fields, error) &&
              kz_group_read_int(fields, "begun_by_0_1", 0, 1, &begun_by_0_1, error) &&
              kz_group_read(fields, "format_1_journal_bytes", UINT64, 1,
                            &checkpoint->format_1_journal_bytes, error);
    checkpoint->begun_by_0_1 = begun_by_0_1;
    return ok;
}

const kz_result_header *kz_checkpoint_open(kz_checkpoint *checkpoint, kz_error *error) {
    kz_field_group *fields = &checkpoint->fields;
    kz_result_header *header = &checkpoint->opened;
    bool ok = kz_checkpoint_folder_read(&checkpoint->folder, error) &&
              list_fields(checkpoint, error) && kz_identity_read_fields(fields, header, error);
    return ok ? header : NULL;
}

static bool restore_state(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                          kz_run_position *position, kz_error *error) {
    const kz_scenario *scenario = runner->scenario;
    kz_field_group *fields = &checkpoint->fields;
    kz_field_transfer upload = {runner->own.backend, fields->file, fields, .error = error};
    bool ok =
        kz_group_read_int(fields, "replicate", 0, scenario->replicates - !kz_has_freedom(scenario),
                          &position->replicate, error) &&
        kz_group_read_int(fields, "step", KZ_NOT_BEGUN,
                          position->replicate < scenario->replicates ? scenario->steps - 1
                                                                     : KZ_NOT_BEGUN,
                          &position->step, error) &&
        (!checkpoint->is_format_1 ||
         kz_format_1_list_state(fields, scenario, runner->world, position->replicate,
                                position->step, error)) &&
        (position->step == KZ_NOT_BEGUN || kz_runner_start(runner, position->replicate, error)) &&
        each_field(runner, *position, (kz_field_visitor){kz_restore_field, &upload}) &&
        kz_group_finish(fields, error);
    free(upload.piece);
    return ok;
}

bool kz_checkpoint_restore(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                           kz_recorder *recorder, kz_run_position *position, kz_error *error) {
    kz_serialiser *journal = &checkpoint->folder.journal;
    kz_writer *writer = kz_recorder_writer(recorder);
    int has_freedom = 0;
    if (kz_group_find(&checkpoint->fields, "has_freedom") &&
        !kz_group_read_int(&checkpoint->fields, "has_freedom", 1, 1, &has_freedom, error))
        return false;
    if (!has_freedom)
        kz_recorder_omit_freedom(recorder);
    if (!restore_state(checkpoint, runner, position, error) ||
        !kz_format_1_replay_journal(journal, checkpoint->format_1_journal_bytes, writer,
                                    kz_recorder_header(recorder), error) ||
        !kz_journal_replay(journal, writer, error))
        return false;
    kz_recorder_skip(recorder, position->replicate);
    return position->step == KZ_NOT_BEGUN ||
           kz_run_resume(runner->own.run, position->replicate, position->step, error);
}

static bool save_state(kz_checkpoint *checkpoint, const kz_ensemble_runner *runner,
                       kz_recorder *recorder, kz_run_position position, kz_error *error) {
    kz_serialiser *file = &checkpoint->folder.state;
    char format[KZ_FORMAT_NAME_BYTES] = FORMAT_2;
    kz_field_transfer download = {runner->own.backend, file, .error = error};
    bool ok =
        KZ_SERIALISER_PASS(file, format, error) &&
        kz_field_write_int(file, "begun_by_0_1", runner->scenario->begun_by_0_1, error) &&
        kz_field_write(file, "format_1_journal_bytes", UINT64, 1,
                       &checkpoint->format_1_journal_bytes, error) &&
        kz_identity_write_fields(file, kz_recorder_header(recorder), error) &&
        (!kz_recorder_clear_runs(recorder) || kz_field_write_int(file, "has_freedom", 1, error)) &&
        kz_field_write_int(file, "replicate", position.replicate, error) &&
        kz_field_write_int(file, "step", position.step, error) &&
        each_field(runner, position, (kz_field_visitor){kz_save_field, &download}) &&
        kz_group_end(file, error);
    free(download.piece);
    return ok;
}

bool kz_checkpoint_save(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                        kz_recorder *recorder, kz_run_position position, kz_error *error) {
    kz_checkpoint_folder *folder = &checkpoint->folder;
    if (!folder->journal.length)
        checkpoint->format_1_journal_bytes = 0;
    kz_serialiser before = folder->journal;
    bool ok = kz_recorder_flush(recorder, error) && kz_checkpoint_folder_write(folder, error) &&
              kz_journal_append(&folder->journal, kz_recorder_writer(recorder), error) &&
              save_state(checkpoint, runner, recorder, position, error) &&
              kz_checkpoint_folder_commit(folder, error);
    if (ok)
        kz_journal_commit(kz_recorder_writer(recorder));
    else
        kz_checkpoint_folder_roll_back(folder, &before);
    return ok;
}
