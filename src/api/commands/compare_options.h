/* From the options of `compare` to what it asks for. */
#pragma once

#include "api/commands/record_options.h"
#include "study/compare/compare.h"

extern const kudzu_option_help kz_compare_option_table[];

typedef struct {
    kz_compare_request request;
    kz_record_options records; /* the caller frees it */
} kz_compare_options;

/* Refuses an option that none of the files has a use for. */
bool kz_compare_options_read(kz_compare_options *options, const kz_call *call, kz_error *error);
