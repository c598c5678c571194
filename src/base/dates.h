/* Dates as people and databases write them. */
#pragma once

#include "base/calendar.h"

/* The days that a date can mean: "2004" is a whole year. */
typedef struct {
    kz_date first, last;
} kz_period;

/* Reads 2004, 1930-01, 2015-06-25, 2015/06/25, 20150625, 28 Jun 2016, June 28, 2016 and ranges like
 * 2015-06-25/2015-06-27. A time or zone after the day is ignored. 03/04/15 needs a strptime
 * `format`, which is otherwise NULL. */
bool kz_parse_date(const char *text, const char *format, kz_period *period);

/* "5", "May" or "05-01" is 5; 0 if the text is no month. */
int kz_parse_month(const char *text);

/* Moves a period of whole years so that they begin in that month, and leaves others alone. */
kz_period kz_shift_year(kz_period period, int first_month);
