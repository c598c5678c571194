#include "ensemble/checkpoint.h"

#include "engine/store.h"
#include "ensemble/checkpoint_folder.h"
#include "result/journal.h"

#include <stdlib.h>

/* A change to what a state holds takes a new number, and must go on reading the old ones. */
#define EDITION "kudzu checkpoint 1.1"

/* The same layout, for a run that version 0.1 began. */
#define EDITION_OF_0_1 "kudzu checkpoint 1"

enum { PIECE_BYTES = 4 << 20, MAX_INPUTS = 1 << 24 };

struct kz_checkpoint {
    kz_checkpoint_folder folder;
    kz_result_header opened;
    bool begun_by_0_1;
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

/* Each pass_ function saves or restores, as the serialiser says. */

static bool pass_edition(kz_serialiser *serialiser, bool *begun_by_0_1, kz_error *error) {
    char edition[64] = "";
    snprintf(edition, sizeof edition, "%s", *begun_by_0_1 ? EDITION_OF_0_1 : EDITION);
    if (!KZ_SERIALISER_PASS(serialiser, edition, error))
        return false;
    *begun_by_0_1 = strncmp(edition, EDITION_OF_0_1, sizeof edition) == 0;
    return *begun_by_0_1 || strncmp(edition, EDITION, sizeof edition) == 0 ||
           kz_refuse(error,
                     "%s is from a later version (%.64s); resume with that one, or start again "
                     "with --overwrite in place of --resume",
                     serialiser->path, edition);
}

static bool pass_identity(kz_serialiser *serialiser, kz_result_header *header, bool *begun_by_0_1,
                          kz_error *error) {
    int count = header->input_count;
    bool ok = pass_edition(serialiser, begun_by_0_1, error) &&
              KZ_SERIALISER_PASS(serialiser, header->seed, error) &&
              kz_serialiser_text(serialiser, &header->scenario, error) &&
              kz_serialiser_int(serialiser, &count, 0, MAX_INPUTS, error);
    if (ok && serialiser->reading) {
        header->inputs = kz_allocate((size_t)count, sizeof *header->inputs, error);
        ok = header->inputs;
        header->input_count = ok ? count : 0;
    }
    for (int i = 0; ok && i < count; i++)
        ok = kz_serialiser_pass(serialiser, header->inputs[i].sha256,
                                sizeof header->inputs->sha256 - 1, error);
    return ok;
}

static bool pass_block(kz_serialiser *serialiser, kz_backend *backend, kz_run_block block,
                       void *piece, kz_error *error) {
    uint64_t size = block.bytes;
    bool ok = KZ_SERIALISER_PASS(serialiser, size, error) &&
              (size == block.bytes || kz_serialiser_failed(serialiser, error));
    for (size_t done = 0; ok && done < block.bytes; done += PIECE_BYTES) {
        size_t bytes = block.bytes - done < PIECE_BYTES ? block.bytes - done : PIECE_BYTES;
        char *memory = (char *)block.memory + done;
        if (!serialiser->reading)
            backend->download(backend, piece, bytes, memory, bytes, bytes, 1);
        ok = kz_serialiser_pass(serialiser, piece, bytes, error);
        if (ok && serialiser->reading) {
            backend->upload(backend, memory, bytes, piece, bytes, bytes, 1);
            backend->finish(backend);
        }
    }
    return ok && kz_backend_is_sound(backend, error);
}

static bool pass_state(kz_serialiser *serialiser, kz_ensemble_runner *runner, kz_bookmark *bookmark,
                       kz_error *error) {
    const kz_variant_run *own = &runner->own;
    if (!kz_serialiser_int(serialiser, &bookmark->replicate, 0, runner->scenario->replicates - 1,
                           error) ||
        !kz_serialiser_int(serialiser, &bookmark->step, KZ_NOT_BEGUN, runner->scenario->steps - 1,
                           error))
        return false;
    kz_run_block blocks[KZ_MAX_RUN_BLOCKS + 1 + KZ_COUNTERS];
    bool begun = bookmark->step != KZ_NOT_BEGUN;
    if (begun && serialiser->reading && !kz_runner_start(runner, bookmark->replicate, error))
        return false;
    int count = begun ? kz_run_blocks(own->run, blocks) : 0;
    if (begun && runner->member)
        blocks[count++] = kz_member_block(runner->member, bookmark->step);
    for (int kind = 0; runner->ensemble && bookmark->replicate && kind < KZ_COUNTERS; kind++)
        blocks[count++] = kz_ensemble_block(runner->ensemble, kind);

    void *piece = kz_allocate(PIECE_BYTES, 1, error);
    bool ok = piece;
    for (int i = 0; ok && i < count; i++)
        ok = pass_block(serialiser, own->backend, blocks[i], piece, error);
    free(piece);
    return ok;
}

const kz_result_header *kz_checkpoint_open(kz_checkpoint *checkpoint, kz_error *error) {
    bool ok = kz_checkpoint_folder_read(&checkpoint->folder, error) &&
              pass_identity(&checkpoint->folder.state, &checkpoint->opened,
                            &checkpoint->begun_by_0_1, error);
    return ok ? &checkpoint->opened : NULL;
}

bool kz_checkpoint_restore(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                           kz_recorder *recorder, kz_bookmark *bookmark, kz_error *error) {
    kz_checkpoint_folder *folder = &checkpoint->folder;
    if (!pass_state(&folder->state, runner, bookmark, error) ||
        !kz_journal_replay(&folder->journal, kz_recorder_writer(recorder), error))
        return false;
    kz_recorder_skip(recorder, bookmark->replicate);
    return bookmark->step == KZ_NOT_BEGUN ||
           kz_run_resume(runner->own.run, bookmark->replicate, bookmark->step, error);
}

bool kz_checkpoint_save(kz_checkpoint *checkpoint, kz_ensemble_runner *runner,
                        kz_recorder *recorder, kz_bookmark bookmark, kz_error *error) {
    kz_checkpoint_folder *folder = &checkpoint->folder;
    kz_result_header header = *kz_recorder_header(recorder);
    bool begun_by_0_1 = runner->scenario->begun_by_0_1;
    bool ok = kz_recorder_flush(recorder, error) && kz_checkpoint_folder_write(folder, error) &&
              kz_journal_append(&folder->journal, kz_recorder_writer(recorder), error) &&
              pass_identity(&folder->state, &header, &begun_by_0_1, error) &&
              pass_state(&folder->state, runner, &bookmark, error) &&
              kz_checkpoint_folder_commit(folder, error);
    /* On a full disk, the result needs the room. */
    if (!ok)
        kz_checkpoint_folder_close(folder);
    return ok;
}
