/* The days on which a row may have been recorded. */
#pragma once

#include "io/records/record_row.h"

/* `when` is KZ_NO_DATE if the row has no date. */
bool kz_record_period(const kz_records_spec *spec, const kz_row *row, kz_period *when,
                      kz_error *error);
