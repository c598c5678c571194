/* Where a run or a study writes its result, and what an earlier command left there: the rules of
 * --resume and --overwrite. Only rank 0's has a path. */
#pragma once

#include "api/job.h"
#include "result/reader.h"

/* Rows for the options of a command that keeps checkpoints. */
// clang-format off
#define KZ_CHECKPOINT_OPTIONS \
    {"resume", NULL, "go on from the last checkpoint, or from the start if there is none"}, \
    {"checkpoint-seconds", "N", "save this often (default 120); 0 for never by the clock"}
// clang-format on

typedef struct {
    const kz_call *call;
    const char *study; /* as in a result: "calibration"; NULL for a run */
    double checkpoint_seconds;
    bool resuming;  /* --resume has found work that was begun earlier */
    kz_notes notes; /* lenient then */

    char *path;                     /* NULL for memory */
    kz_file_stamp seen;             /* what was at `path` when the command began */
    kz_checkpoint *checkpoint;      /* a run's; a study takes only its path from it */
    kz_trial_journal *journal;      /* a study's */
    kz_result *old;                 /* the result of this kind at `path`, if there is one */
    const kz_result_header *saved;  /* of the checkpoint that --resume goes on from */
    kz_result_header of_replicates; /* that is `saved`, if replicates under way alone were saved */
    bool finished;                  /* --resume found nothing left to do */
} kz_destination;

/* Every rank calls it, with `call` and `study` set. Reads the job's scenario, for now without the
 * refusals that work begun earlier is spared. */
bool kz_destination_read_scenario(kz_destination *self, kz_job *job, kz_error *error);

/* On rank 0, unless the result stays in memory. Refuses what the options do not allow to be
 * replaced. It changes nothing. */
bool kz_destination_find(kz_destination *self, const char *path, kz_error *error);

/* Every rank calls it next. Under --resume the scenario takes the earlier run's seed, its order of
 * layers, and its version's rules. */
bool kz_destination_settle_scenario(kz_destination *self, kz_job *job, kz_error *error);

/* On rank 0, for a loaded job. Refuses a changed scenario or inputs, and finds whether it is
 * `finished`. */
bool kz_destination_check(kz_destination *self, const kz_job *job, kz_error *error);

/* Once the command holds the result's temporary file. Discards a checkpoint, unless it resumes. */
bool kz_destination_begin(kz_destination *self, const kz_temporary_file *temporary,
                          kz_error *error);

bool kz_destination_has_checkpoint(const kz_destination *self);
bool kz_destination_remove_checkpoint(kz_destination *self, kz_error *error);

/* Why a result that was stopped early must leave what is at the path, or NULL. `has_less` says that
 * it may hold less than an old one. */
const char *kz_destination_reason_to_keep(const kz_destination *self, bool has_less);

/* After the result is written, or has failed. Removes the checkpoint of one that is `complete`, and
 * else tells how to go on. */
void kz_destination_end(kz_destination *self, bool complete);

/* How many the command takes. A search and a design have defaults of their own. */
int kz_destination_replicates(const kz_destination *self, const kz_scenario *scenario);

void kz_destination_free(kz_destination *self);
