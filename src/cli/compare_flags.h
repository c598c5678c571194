/* From the command line of `kudzu compare` to what it asks for. */
#pragma once

#include "cli/record_flags.h"
#include "study/compare/compare.h"

extern const kz_flag kz_compare_flag_table[];

typedef struct {
    kz_compare_request request;
    kz_record_flags records; /* the caller frees it */
} kz_compare_flags;

/* Refuses a flag that none of the files has a use for. */
bool kz_compare_flags_read(kz_compare_flags *flags, const kz_cli *cli, kz_error *error);
