/* What every command shares. A command is one file with one kz_command, listed in main.c. */
#pragma once

#include "base/json.h"
#include "base/ranks.h"
#include "cli/file_kinds.h"
#include "io/temporary_file.h"
#include "kernels/backend.h"

typedef struct {
    const char *name;  /* "step" for --step */
    const char *value; /* "N" in the help; NULL if it takes none */
    const char *help;
} kz_flag;

/* Groups of shared flags. Every command takes the rest, such as --threads and --json. */
enum {
    KZ_FLAGS_OUTPUT = 1,   /* -o (named "output"), --overwrite */
    KZ_FLAGS_SCENARIO = 2, /* --set, --seed, --replicates */
    KZ_FLAGS_RECORDS = 4,  /* see record_flags.h */
};

typedef struct kz_cli kz_cli;

typedef struct {
    const char *name;
    const char *operands;           /* "RESULT VARIABLE" */
    int min_operands, max_operands; /* INT_MAX for any number */
    const char *summary;            /* one line */
    unsigned shared_flags;
    const kz_flag *flags; /* its own, up to one with no name; may be NULL */
    /* On false, main prints the message and exits with its status. */
    bool (*run)(const kz_cli *cli, kz_error *error);
    kz_file_kind writes; /* to -o */
    bool on_every_rank;  /* under mpirun, other commands run on rank 0 alone */
} kz_command;

typedef struct {
    const kz_flag *flag;
    const char *value;
} kz_given_flag;

struct kz_cli {
    const kz_command *command;
    const char **operands;
    int operand_count;
    kz_given_flag *given;
    int given_count;
    bool quiet, json;
    kz_notes notes;  /* to stderr; --quiet keeps the warnings alone */
    kz_ranks *ranks; /* rank 0 alone prints and writes; the others' notes are dropped */
};

/* flags.c */

/* `arguments` are those after the command's name. `cli` must stay where it is. */
bool kz_cli_parse(kz_cli *cli, const kz_command *command, kz_ranks *ranks, int count,
                  char **arguments, kz_error *error);
void kz_cli_free(kz_cli *cli);
void kz_cli_print_help(const kz_command *command);

/* The command's own flags and then its shared ones; gives their number. */
enum { KZ_MAX_FLAGS = 64 };
int kz_cli_list_flags(const kz_command *command, const kz_flag *flags[KZ_MAX_FLAGS]);
bool kz_cli_is_universal(const kz_flag *flag);

bool kz_cli_has(const kz_cli *cli, const char *flag);

/* The last value given, or NULL. */
const char *kz_cli_text(const kz_cli *cli, const char *flag);

/* Each word that may name a file to read, from `*next` = 0, and then NULL. */
const char *kz_cli_next_input(const kz_cli *cli, int *next);

/* "--FLAG needs NEED", if it was given and is not useful; or if any of a shared group was given. */
bool kz_cli_check_use(const kz_cli *cli, const char *flag, bool useful, const char *need,
                      kz_error *error);
bool kz_cli_refuse_group(const kz_cli *cli, unsigned group, const char *need, kz_error *error);

/* These leave `value` alone if the flag was not given. */
bool kz_cli_integer(const kz_cli *cli, const char *flag, int min, int max, int *value,
                    kz_error *error);
bool kz_cli_number(const kz_cli *cli, const char *flag, double min, double max, double *value,
                   kz_error *error);

/* Up to `room` numbers with commas between. */
bool kz_cli_numbers(const kz_cli *cli, const char *flag, size_t room, double *values, size_t *count,
                    kz_error *error);

/* output.c */

/* The path of -o, or else `fallback`, which may be NULL. Refuses no path at all, one that is an
 * input or of another kind, and without --overwrite one that exists. It touches nothing. */
const char *kz_cli_output(const kz_cli *cli, const char *fallback, kz_error *error);

/* Refuses an input, and without --overwrite any file, for what is written beside it. */
bool kz_cli_may_write(const kz_cli *cli, const char *path, kz_error *error);

/* Begins the temporary file, and then makes those refusals again, as no other kudzu can come
 * between. */
bool kz_cli_begin_temporary(const kz_cli *cli, kz_temporary_file *temporary, const char *path,
                            kz_error *error);

/* For kz_temporary_file_check_target, where the temporary file is begun later; take it before
 * kz_cli_output. */
kz_file_stamp kz_cli_stamp_output(const kz_cli *cli, const char *fallback);

/* Refuses an output that is the same file as an input, or as one that this was made from. */
bool kz_cli_spare_input(const char *output, const char *input, kz_error *error);

/* Refuses a file that the command line names, or that a result named there was made from. */
bool kz_cli_spare_inputs(const kz_cli *cli, const char *output, kz_error *error);

/* Prints the object on stdout, with the warnings, and releases it. NULL, from a failed json_pack,
 * is an error. */
bool kz_cli_print_json(json_t *object, kz_error *error);

/* The object of a command that failed, unless it has printed its own. */
void kz_cli_print_json_error(const char *message, int status);

/* How a command whose product is one file ends: with a note, or under --json with its name. */
bool kz_cli_wrote(const kz_cli *cli, const char *path, kz_error *error);

/* backend_flags.c */

bool kz_cli_backend_options(const kz_cli *cli, kz_backend_options *options, kz_error *error);

/* Checks those flags, and keeps all work to --threads. */
bool kz_cli_limit_threads(const kz_cli *cli, kz_error *error);

/* Opens what the flags ask for; under `auto` a note says which. The caller closes it. */
kz_backend *kz_cli_backend(const kz_cli *cli, kz_error *error);

/* signals.c */

/* From here on SIGINT and SIGTERM only set what kz_cli_signal returns, and main exits with 128 + n
 * when the command has returned true. raise(SIGINT) ends a run as Ctrl-C does. */
void kz_cli_catch_signals(void);
int kz_cli_signal(void);
bool kz_cli_was_signalled(void *unused);

/* Has a step that goes on for long after a signal interrupted. Give it NULL before the back end is
 * closed. */
void kz_cli_interrupt_on_signal(const kz_backend *backend);
