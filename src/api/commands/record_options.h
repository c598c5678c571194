/* The options of KZ_OPTIONS_RECORDS: how to read a table of sightings. */
#pragma once

#include "api/call.h"
#include "io/records/records.h"

typedef struct {
    kz_records_spec spec; /* all but `file` */
    /* What the spec points to. */
    char *filter_text[KZ_MAX_FILTERS];
    const char *filter_values[KZ_MAX_FILTERS][KZ_MAX_FILTERS];
    const char *synonyms[KZ_MAX_WORDS], *present[KZ_MAX_WORDS], *absent[KZ_MAX_WORDS];
    const char *distinct[KZ_MAX_WORDS], *eradicated[KZ_MAX_WORDS], *counts[KZ_MAX_WORDS];
} kz_record_options;

/* `options` starts zeroed, and must stay where it is. */
bool kz_record_options_read(kz_record_options *options, const kz_call *call, kz_error *error);
void kz_record_options_free(kz_record_options *options);
