/* One call of a command, and what every command shares. A command is one file in commands/ with one
 * kz_command, listed in execute.c. */
#pragma once

#include "api/file_kinds.h"
#include "api/handle.h"
#include "api/host.h"
#include "io/temporary_file.h"

/* Groups of shared options. Every command takes the rest, such as --threads and --json. */
enum {
    KZ_OPTIONS_OUTPUT = 1,   /* --output, --overwrite */
    KZ_OPTIONS_SCENARIO = 2, /* --set, --seed, --replicates */
    KZ_OPTIONS_RECORDS = 4,  /* see record_options.h */
    KZ_OPTIONS_OVERLAY = 8,  /* see overlay_options.h */
};

typedef struct kz_call kz_call;

typedef struct {
    kudzu_command_help help;
    int min_operands, max_operands; /* INT_MAX for any number */
    unsigned shared_options;
    const kudzu_option_help *options; /* its own, up to one with no name; may be NULL */
    bool (*run)(const kz_call *call, kz_error *error);
    kz_file_kind writes; /* to --output */
    bool on_every_rank;  /* other commands run on rank 0 alone */
} kz_command;

/* What a call gathers as it goes. */
typedef struct {
    json_t *warnings; /* an object, whose keys are the warnings in order */
    bool read_stopped_result;
    char *text; /* written to `out` */
    size_t text_length, text_printed;
    double progress_told_at, progress_told;
    kz_result *result; /* that it has made */
    bool stopped;      /* before its end */
} kz_call_record;

struct kz_call {
    const kz_command *command;
    const char *const *operands;
    int operand_count;
    kz_given_option *given; /* the settings, and then the options */
    int given_count;
    bool quiet, json;
    bool in_memory; /* its result goes to no file */
    const kz_memory_input *memory;
    kz_ranks *ranks; /* rank 0 alone reports and writes */
    kz_notes notes;
    kz_stop stop;
    FILE *out; /* for the text that the program prints */
    kz_call_record *record;

    kudzu_run *run;
    kz_call_record own_record;
    kz_host_settings host;
    pthread_t thread;
};

/* call.c */

/* Checks the run's options and the operands. `call` must stay where it is, and be ended also after
 * a failure. */
bool kz_call_begin(kz_call *call, kudzu_run *run, const kz_command *command,
                   const char *const *operands, int operand_count);
void kz_call_end(kz_call *call);

/* After a failure: if a file is missing, its name may have been meant for an input in memory. */
void kz_call_advise(const kz_call *call);

/* From here on a stop must wait for the command, so that no work is lost and no file half made. */
void kz_call_heed_stops(const kz_call *call);

/* Refuses if the program has no window. */
const kz_window_calls *kz_call_window(const kz_call *call, kz_error *error);

/* options.c */

/* The command's own options and then its shared ones, from 0; NULL after the last. */
const kudzu_option_help *kz_command_option(const kz_command *command, int index);
bool kz_call_check_options(const kz_call *call, kz_error *error);

bool kz_call_has(const kz_call *call, const char *option);

/* The last value given, or NULL. It is "" for an option that takes none. */
const char *kz_call_text(const kz_call *call, const char *option);

/* Each word that may name a file to read, from `*next` = 0, and then NULL. */
const char *kz_call_next_input(const kz_call *call, int *next);

/* "--OPTION needs NEED", if it was given and is not useful; or if any of a shared group was. */
bool kz_call_check_use(const kz_call *call, const char *option, bool useful, const char *need,
                       kz_error *error);
bool kz_call_refuse_group(const kz_call *call, unsigned group, const char *need, kz_error *error);

/* These leave `value` alone if the option was not given. */
bool kz_call_integer(const kz_call *call, const char *option, int min, int max, int *value,
                     kz_error *error);
bool kz_call_number(const kz_call *call, const char *option, double min, double max, double *value,
                    kz_error *error);

/* Up to `room` numbers with commas between. */
bool kz_call_numbers(const kz_call *call, const char *option, size_t room, double *values,
                     size_t *count, kz_error *error);

/* outputs.c */

/* The path of -o, or else `fallback`, which may be NULL. Refuses no path at all, one that is an
 * input or of another kind, and without --overwrite one that exists. It touches nothing. */
const char *kz_call_output(const kz_call *call, const char *fallback, kz_error *error);

/* Refuses an input, and without --overwrite any file, for what is written beside it. */
bool kz_call_may_write(const kz_call *call, const char *path, kz_error *error);

/* Begins the temporary file, and then makes those refusals again, as no other kudzu can come
 * between. */
bool kz_call_begin_temporary(const kz_call *call, kz_temporary_file *temporary, const char *path,
                             kz_error *error);

/* For kz_temporary_file_check_target, where the temporary file is begun later; take it before
 * kz_call_output. */
kz_file_stamp kz_call_stamp_output(const kz_call *call, const char *fallback);

/* Refuses an output that is the same file as an input, or as one that this was made from. */
bool kz_call_spare_input(const char *output, const char *input, kz_error *error);

/* Refuses a file that the call names, or that a result named there was made from. */
bool kz_call_spare_inputs(const kz_call *call, const char *output, kz_error *error);

/* reporting.c */

/* The `tell` of a call's notes. A warning is given once. */
void kz_call_tell(void *call, kz_severity severity, const char *message);

/* One to a line; the caller frees them. */
char *kz_call_warning_lines(const kz_call *call, kz_error *error);

/* Warns of each stopped result that the call names. */
void kz_call_warn_of_stopped_results(const kz_call *call);

void kz_call_progress(const kz_call *call, kudzu_progress progress);

/* For a kz_study, with the call as its listener. */
void kz_call_count_runs(void *call, int done, int runs);

/* Prints what `out` has gained, unless JSON is wanted. */
void kz_call_print(const kz_call *call);

/* Takes over the object, which becomes the run's summary, with the warnings. NULL, from a failed
 * json_pack, is an error. */
bool kz_call_keep_summary(const kz_call *call, json_t *object, kz_error *error);

/* How a command ends: it keeps the summary, and prints it or else the text. */
bool kz_call_summarise(const kz_call *call, json_t *object, kz_error *error);

/* The same for a command whose product is one file. */
bool kz_call_wrote(const kz_call *call, const char *path, kz_error *error);

/* The same for one that has made a result, which it takes over, and which may be NULL after a
 * failure. `more` is taken over too, and joins the result's headline. */
bool kz_call_conclude(const kz_call *call, kz_result *result, double seconds, json_t *more,
                      kz_error *error);

/* backend_options.c */

bool kz_call_backend_options(const kz_call *call, kz_backend_options *options, kz_error *error);

/* Checks those options, and keeps all work to --threads. */
bool kz_call_limit_threads(const kz_call *call, kz_error *error);
