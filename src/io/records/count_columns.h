/* Which columns of a table count individuals, and how they combine. */
#pragma once

#include "io/records/column_role.h"

/* A count, a part, a number or an amount; or else nothing. */
kz_column_says kz_says_of_count(const char *heading, const kz_census *census, size_t place);

/* `Count of sex or stage` */
bool kz_counts_by_sex(const char *heading);

/* Weighs them against one another and `columns.count`. `found` has a column for each place. */
bool kz_count_columns_settle(kz_status_columns *found, kz_record_table *table, const kz_row *row);
