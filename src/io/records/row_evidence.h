/* What the columns of one row have said so far. */
#pragma once

#include "io/records/status_columns.h"

#define KZ_MAP_WORDS "`present` or `absent` (--present, --absent)"

enum { KZ_MEANINGS = KZ_STATUS_CAPTIVE + 1 };

typedef struct {
    kz_record_table *table;
    const kz_status_columns *columns;
    const kz_row *row;
    kz_record *record;
    const kz_status_column *said[KZ_MEANINGS];   /* the first to say each */
    const kz_status_column *hinted[KZ_MEANINGS]; /* the same, of those that yield to any other */
    const kz_status_column *chosen, *counted;
    const kz_status_column *unclear, *doubtful; /* by a blank, and by a word */
    kz_status_meaning chosen_says;
    bool overruled; /* by a word that the user calls absent */
    bool firm;      /* a column plainly states a presence */
} kz_evidence;

static inline const char *kz_heading_of(const kz_evidence *at, const kz_status_column *column) {
    return kz_heading_at(at->row, column->place);
}

static inline const char *kz_text_of(const kz_evidence *at, const kz_status_column *column) {
    return kz_text_at(at->row, column->place);
}

static inline kz_status_meaning kz_status_of_amount(double number) {
    return number == 0 ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
}

static inline void kz_say(const kz_status_column **said, kz_status_meaning meaning,
                          const kz_status_column *column) {
    said[meaning] = said[meaning] ? said[meaning] : column;
}
