/* Which rows a `filter` keeps, and the checks for mistakes in it. */
#pragma once

#include "io/records/record_row.h"

/* Starts zeroed. */
typedef struct {
    bool met[KZ_MAX_FILTERS][KZ_MAX_WORDS]; /* whether any row has that value */
    size_t passes[KZ_MAX_FILTERS];
} kz_filter_tally;

/* For every row, in the first pass. */
void kz_filters_tally(kz_filter_tally *tally, const kz_records_spec *spec, const kz_row *row);

/* Once, with any row: refuses a filter that no row passes. */
bool kz_filters_check(const kz_filter_tally *tally, kz_record_table *table, const kz_row *row);

/* Refuses a row that fails only by a misspelling. */
bool kz_filters_match(const kz_filter_tally *tally, kz_record_table *table, const kz_row *row,
                      bool *passes);
