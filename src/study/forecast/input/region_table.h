/* Records whose table gives a region's code or name in place of coordinates. */
#pragma once

#include "study/forecast/input/loading.h"

/* Each record's x is its region. Regions without a name take theirs from the table, if it has any.
 * Codes from 0 down that the table does not list are put outside. */
bool kz_region_table_read(kz_loading *self, kz_records_spec spec, kz_records *records);
