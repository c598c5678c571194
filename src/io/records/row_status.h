/* The statuses that the columns of one row have given so far. */
#pragma once

#include "io/records/status_columns.h"

#define KZ_STATUS_KEYS "`present` or `absent` (--present, --absent)"

enum { KZ_MEANINGS = KZ_STATUS_CAPTIVE + 1 };

typedef struct {
    kz_record_table *table;
    const kz_status_columns *columns;
    const kz_row *row;
    kz_record *record;
    const kz_status_column *stated_by[KZ_MEANINGS];  /* the first column to give each */
    const kz_status_column *implied_by[KZ_MEANINGS]; /* the same, of those of least precedence */
    const kz_status_column *chosen, *counted;
    const kz_status_column *unclear, *doubtful; /* by a blank, and by a word */
    kz_status_meaning chosen_meaning;
    bool overruled;         /* by a word that the user calls absent */
    bool explicit_presence; /* a column explicitly states a presence */
} kz_row_status;

static inline const char *kz_heading_of(const kz_row_status *at, const kz_status_column *column) {
    return kz_heading_at(at->row, column->place);
}

static inline const char *kz_text_of(const kz_row_status *at, const kz_status_column *column) {
    return kz_text_at(at->row, column->place);
}

static inline kz_status_meaning kz_status_of_amount(double number) {
    return number == 0 ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
}

static inline void kz_keep_first(const kz_status_column **stated_by, kz_status_meaning meaning,
                                 const kz_status_column *column) {
    stated_by[meaning] = stated_by[meaning] ? stated_by[meaning] : column;
}
