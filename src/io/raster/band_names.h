/* The date in a band's name, such as 2020-10-01, 202010_tmmx, X2021.07.01, A2021185 or Apr. */
#pragma once

#include "base/calendar.h"

#include <stdbool.h>

/* Leaves 0 in the parts that the name does not give. `month_first` is for 04/05/2021. */
bool kz_date_in_name(const char *name, bool month_first, kz_civil *date);
