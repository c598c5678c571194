/* How many individuals a row states, from all its columns of counts. */
#pragma once

#include "io/records/row_evidence.h"

/* Sets the record's `count`, and says what the counts show of its presence. */
bool kz_hear_counts(kz_evidence *at);
