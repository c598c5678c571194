/* How many individuals a row states, from all its columns of counts. */
#pragma once

#include "io/records/row_status.h"

/* Sets the record's `count`, and records the status that the counts show. */
bool kz_row_read_counts(kz_row_status *at);
