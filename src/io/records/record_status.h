/* Whether a row is a presence, from all of its columns. */
#pragma once

#include "io/records/status_columns.h"

/* Sets the record's `present` and `count`. `meaning` is never unknown or blank. An eradication that
 * has its own date sets the record's `gone` instead, and leaves it present. */
bool kz_record_status(kz_record_table *table, const kz_status_columns *columns, const kz_row *row,
                      kz_record *record, kz_status_meaning *meaning);

/* Whether the column says that what was at the row's place is gone. Refuses nothing. */
bool kz_states_eradication(const kz_records_spec *spec, const kz_row *row,
                           const kz_status_column *column);
