/* A few rows whose years lie apart from the rest, most likely by a typing error. */
#pragma once

#include "study/forecast/input/loading.h"

/* Takes out those after the records' end, with a warning. There must be a row. */
bool kz_drop_late_strays(kz_loading *self);

/* The day of the first presence up to `until` that is no stray, or INT32_MAX. It warns of those
 * before it. */
kz_date kz_first_day_without_strays(const kz_loading *self, kz_date until);
