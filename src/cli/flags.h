/* From the command line to a command's operands and options. */
#pragma once

#include "base/error.h"
#include "kudzu.h"

typedef struct {
    const char **operands; /* the caller frees the list */
    int operand_count;
    bool help, version;
} kz_arguments;

/* The library's options of a command, and then --help and --version; NULL after the last. A command
 * of NULL lists those that all take. */
const kudzu_option_help *kz_flag_of(const char *command, int index);

/* `words` begin with the command's name. Each flag becomes an option of the run. */
bool kz_parse_arguments(kz_arguments *arguments, kudzu_run *run, int count, char **words,
                        kz_error *error);
