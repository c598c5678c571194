/* From the command line of `kudzu compare` to what it asks for. */
#pragma once

#include "cli/cli.h"
#include "study/compare.h"

extern const kz_flag kz_compare_flag_table[];

typedef struct {
    kz_compare_request request;
    /* What the filters point to. */
    char *filter_text[KZ_MAX_FILTERS];
    const char *filter_values[KZ_MAX_FILTERS][KZ_MAX_FILTERS];
} kz_compare_flags;

/* Refuses a flag that none of the files has a use for. */
bool kz_compare_flags_read(kz_compare_flags *flags, const kz_cli *cli, kz_error *error);
void kz_compare_flags_free(kz_compare_flags *flags);
