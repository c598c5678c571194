/* What is written from the library's tables of commands and options, to stdout. */
#pragma once

#include "kudzu.h"

#include <stdio.h>

void kz_print_commands(FILE *stream);
void kz_print_help(const kudzu_command_help *command);
void kz_print_manual(void);
void kz_print_bash_completion(void);
