/* Finds the columns of species, dates, uncertainty and zone that have none of the usual names. */
#pragma once

#include "io/records/record_row.h"

/* After the first pass. Gives those of `columns` that it finds their `place`, and refuses dates
 * that are asked for and could be those of several columns. */
bool kz_record_columns_find(const kz_record_table *table, kz_column columns[KZ_MAX_COLUMNS]);
