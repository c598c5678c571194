/* Which columns of a table count individuals, and how they combine. */
#pragma once

#include "io/records/column_role.h"

/* One of the roles of counts, or KZ_COLUMN_AMOUNT; or else KZ_COLUMN_IGNORED. */
kz_column_role kz_count_role(const char *heading, const kz_table_summary *summary, size_t place);

/* `Count of sex or stage` */
bool kz_counts_by_sex(const char *heading);

/* Decides which of them count, by one another and `columns.count`. `found` has a column for each
 * place. */
bool kz_count_columns_resolve(kz_status_columns *found, kz_record_table *table, const kz_row *row);
