/* Where `kudzu run` writes, and what an earlier run left there. Rank 0 alone has one. */
#pragma once

#include "api/job.h"
#include "result/reader.h"

typedef struct {
    char *path;         /* NULL for memory */
    kz_file_stamp seen; /* what was at `path` when the command began */
    kz_checkpoint *checkpoint;
    kz_result *old;                /* the result at `path`, if there is one */
    const kz_result_header *saved; /* of the checkpoint that --resume goes on from */
    bool finished;                 /* --resume found nothing left to do */
    kz_recorder *recorder;
    kz_bookmark bookmark;
    const char *written; /* `path`, or where a stopped run went instead */
} kz_destination;

/* Refuses what the options do not allow to be replaced. It changes nothing. */
bool kz_destination_find(kz_destination *destination, const kz_call *call, const char *fallback,
                         kz_error *error);

/* The run that --resume would take up, or NULL. */
const kz_result_header *kz_destination_earlier(const kz_destination *self, const kz_call *call);

/* Whether that run keeps the grid and the steps of version 0.1; see kz_overrides. */
bool kz_destination_was_begun_by_0_1(const kz_destination *self, const kz_call *call);

/* Refuses changed inputs. Then, unless `finished`, starts the recorder, and takes it and the job
 * to the checkpoint. */
bool kz_destination_begin(kz_destination *destination, const kz_call *call, const kz_job *job,
                          kz_error *error);

/* Drops what was recorded and saved so far, and begins again with another job. */
bool kz_destination_restart(kz_destination *destination, const kz_call *call, const kz_job *job,
                            kz_error *error);

/* After the simulation, which may have failed or been stopped. */
bool kz_destination_end(kz_destination *destination, const kz_call *call, const kz_job *job,
                        bool simulated, kz_error *error);

/* After kz_destination_end, or if it was finished already. The caller closes it. */
kz_result *kz_destination_result(const kz_destination *self, kz_error *error);

void kz_destination_free(kz_destination *self);
