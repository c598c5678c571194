/* What is written from the tables of commands and flags, to stdout. `commands` ends with NULL. */
#pragma once

#include "cli/cli.h"

void kz_print_manual(const kz_command *const *commands);
void kz_print_bash_completion(const kz_command *const *commands);
