/* Detections that a later row at the same place says are gone. */
#pragma once

#include "io/records.h"

/* An absence whose `gone` is set is such a row; KZ_LONG_AGO if it has no date. Sets `gone` of the
 * presences that it follows. */
bool kz_records_follow_fates(kz_records *records, kz_error *error);
