/* A study on its way from a call to its files, for calibrate, sweep, optimise and design. */
#pragma once

#include "api/commands/destination.h"

/* A file that is written beside the result. */
typedef struct {
    char *path;
    kz_file_stamp seen; /* what was there when the command began */
    kz_temporary_file temporary;
} kz_side_file;

enum { KZ_MAX_SIDE_FILES = 2 + KZ_MAX_BUDGETS };

/* It starts with its destination's `call` and `study` alone set. The files are rank 0's. */
typedef struct {
    kz_destination destination;
    double start;
    kz_job job;
    kz_backend *backend;
    kz_result_header header;
    kz_writer *writer;
    kz_side_file side_files[KZ_MAX_SIDE_FILES];
    int side_file_count;
    kz_study study;
} kz_study_job;

/* What differs between the commands in setting a study up. Each gets `context`. */
typedef struct {
    /* Refuses a scenario that lacks the study, or options that clash with it. */
    bool (*check_scenario)(void *context, kz_error *error);
    /* Finds the destination, and adds the side files. Only called where files are written. */
    bool (*name_files)(void *context, kz_error *error);
    /* Once the world is loaded. */
    bool (*check_world)(void *context, kz_error *error);
    void *context;
    double (*runs_of)(const kz_scenario *); /* about how many the study takes */
} kz_study_stages;

/* Every rank calls it. Then either the destination is `finished`, or `study` is ready to be run
 * between kz_study_job_start and kz_study_job_stop. */
bool kz_study_job_set_up(kz_study_job *self, kz_study_stages stages, kz_error *error);
void kz_study_job_start(kz_study_job *self);
void kz_study_job_stop(kz_study_job *self);

/* Its path is the first `stem` bytes of `base`, and then `ending`. */
bool kz_study_job_add_side_file(kz_study_job *self, const char *base, int stem, const char *ending,
                                kz_error *error);

/* Leaves the file that is at its path, sends it to NAME.new.EXTENSION, and warns. */
bool kz_study_job_keep_both(const kz_study_job *self, kz_side_file *file, kz_error *error);

/* Commits the first `count` side files, which are written, and then the result; so a result that is
 * finished has them all. The caller closes what it gives. */
kz_result *kz_study_job_commit(kz_study_job *self, int count, kz_error *error);

/* Draws the result into a side file, after the commit or for a study that is `finished`. */
bool kz_study_job_write_page(kz_study_job *self, kz_side_file *page, kz_result *result,
                             kz_error *error);

/* Removes the checkpoint if the study is `complete`, and frees the rest. */
void kz_study_job_end(kz_study_job *self, bool complete);
