/* Which columns of a table say whether the species was there, by their names and their content. */
#pragma once

#include "io/records/column_role.h"

/* `row` is any of the table's. The caller frees `columns`. */
bool kz_status_columns_find(kz_status_columns *found, kz_record_table *table, const kz_row *row);

/* By the user's `present`, `absent` and `eradicated`; or else unknown. */
kz_status_meaning kz_user_status_of(const kz_records_spec *spec, const char *text);
