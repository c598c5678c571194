/* A study's checkpoint. A study is a fixed sequence of trials, each chosen from the outcomes of
 * those before. So the checkpoint holds the outcomes alone, and a resumed study runs again from its
 * start and takes them from here. It depends neither on the back end nor on threads or ranks. */
#pragma once

#include "io/named_fields.h"
#include "result/result.h"

typedef struct kz_trial_journal kz_trial_journal;

#define KZ_FLOAT_TYPE ((kz_number_type){'f', 4})
#define KZ_DOUBLE_TYPE ((kz_number_type){'f', 8})

/* The part of a trial's outcome whose length differs from trial to trial. */
typedef struct {
    uint32_t *words;
    uint64_t count;
} kz_trial_words;

/* Trials that follow each other. */
typedef struct {
    int count;
    const double *values; /* `key_count` for each */
    int key_count;
    const int *replicates;
    void *outcomes; /* `outcome_length` numbers for each */
    kz_number_type outcome_type;
    size_t outcome_length;
    kz_trial_words *words; /* optional */
} kz_trial_span;

/* Touches nothing. `command`, such as "sweep", must outlive it. */
kz_trial_journal *kz_trial_journal_find(const char *result, const char *command, kz_error *error);
void kz_trial_journal_close(kz_trial_journal *journal);
bool kz_trial_journal_remove(kz_trial_journal *journal, kz_error *error);

/* The command whose checkpoint lies beside `result`: "run", or a study's. It is empty if that
 * cannot be told. */
enum { KZ_COMMAND_NAME_SIZE = 64 };
void kz_checkpoint_command(const char *result, char command[KZ_COMMAND_NAME_SIZE]);

/* Checks the checkpoint for damage, and gives its study's scenario, seed, replicates and inputs. */
const kz_result_header *kz_trial_journal_open(kz_trial_journal *journal, kz_error *error);

/* How many trials it holds. */
int64_t kz_trial_journal_length(const kz_trial_journal *journal);

/* Before any trial. `header` and `notes` must outlive it. `seconds` between saves may be 0.
 * `replicates` are those of each parameter set. */
void kz_trial_journal_begin(kz_trial_journal *journal, const kz_result_header *header,
                            int replicates, double seconds, const kz_notes *notes);

/* Fills in the outcomes of as many of the span's first trials as it has left, and refuses trials
 * that are not those which it saved. */
bool kz_trial_journal_replay(kz_trial_journal *journal, kz_trial_span span, int *replayed,
                             kz_error *error);

/* Keeps outcomes in memory once the replay has ended, and saves if the clock says so. */
bool kz_trial_journal_add(kz_trial_journal *journal, kz_trial_span span, kz_error *error);

/* Saves what was added, if anything. A failure is a warning, and leaves the checkpoint before. */
void kz_trial_journal_save(kz_trial_journal *journal);
