/* A table may keep its status under any name, such as the species'. These are the columns that
 * nothing explains, and in which a no, a 0 or a word such as "healthy" may be an absence. */
#pragma once

#include "io/records/column_role.h"

/* `found` has a column for each place. */
void kz_unexplained_columns_find(kz_status_columns *found, const kz_record_table *table,
                                 const kz_row *row);

/* Refuses a row in which one of them may state an absence. */
bool kz_unexplained_columns_check(const kz_status_columns *columns, kz_record_table *table,
                                  const kz_row *row);
