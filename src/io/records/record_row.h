/* What the parts of the reader of records share. */
#pragma once

#include "base/phrase.h"
#include "io/records/records.h"
#include "io/table/column_summary.h"

/* The columns that are found by name. Each date is followed by its year, month and day. */
enum {
    KZ_IN_LON,
    KZ_IN_LAT,
    KZ_IN_PRIVATE_LON,
    KZ_IN_PRIVATE_LAT,
    KZ_IN_LON_MINUTES,
    KZ_IN_LAT_MINUTES,
    KZ_IN_LON_SECONDS,
    KZ_IN_LAT_SECONDS,
    KZ_IN_UTM_ZONE,
    KZ_IN_OBSCURED,
    KZ_IN_UNCERTAINTY,
    KZ_IN_PRECISION, /* a second column of uncertainty */
    KZ_IN_PUBLIC_UNCERTAINTY,
    KZ_IN_DATE,
    KZ_IN_YEAR,
    KZ_IN_MONTH,
    KZ_IN_DAY,
    KZ_IN_END_DATE,
    KZ_IN_END_YEAR,
    KZ_IN_END_MONTH,
    KZ_IN_END_DAY,
    KZ_IN_SPECIES,
    KZ_IN_SCIENTIFIC_NAME,
    KZ_IN_COMMON_NAME,
    KZ_IN_TAXON_KEY,
    KZ_IN_GENUS,
    KZ_IN_EPITHET,
    KZ_IN_DOWNLOAD, /* one that only a database of sightings has */
    KZ_IN_QUANTITY_TYPE,
    KZ_IN_COUNT,
    KZ_IN_PRESENT,
    KZ_IN_FILTERS
};
_Static_assert(KZ_IN_FILTERS + KZ_MAX_FILTERS <= KZ_MAX_COLUMNS, "a row has room for each filter");

typedef struct {
    const kz_records_spec *spec;
    kz_table_summary summary; /* of the whole table; empty for a run that 0.1.0 began */
    const kz_notes *notes;
    kz_error *error;
    bool has_warned;
} kz_record_table;

static inline bool kz_wants_dates(const kz_records_spec *spec) {
    return spec->has_from || spec->has_until || spec->has_results_until;
}

/* "" if the table lacks the column. */
const char *kz_record_field(const kz_row *row, int column);

/* kz_refuse_doubtful, after the file and the line. A table gets one such warning at most. */
bool kz_refuse_doubtful_row(kz_record_table *table, const kz_row *row, const char *format, ...)
    KZ_PRINTF(3, 4);

/* The place of the filter on that column, or -1. */
int kz_filter_on(const kz_row *row, const kz_records_spec *spec, const char *heading);

/* Whether the text is among them, whatever its case, spaces and punctuation. */
bool kz_words_have(const kz_words *words, const char *text);
