/* The warnings that the command has given, for its result and its JSON. */
#pragma once

#include "cli/cli.h"

/* False if it was given before. */
bool kz_cli_keep_warning(const char *message);
void kz_cli_forget_warnings(void);

/* One to a line; the caller frees them. */
char *kz_cli_warning_lines(kz_error *error);

/* Takes the object over, and gives it back with the warnings first, if there are any. */
json_t *kz_cli_add_warnings(json_t *object);

/* Warns of each stopped result that the command line names. */
void kz_cli_warn_of_stopped_results(const kz_cli *cli);
