/* How a history's periods lie on the calendar. They are counted back from the end of `until`. */
#pragma once

#include "base/dates.h"

typedef struct {
    kz_calendar ahead; /* its first update is the first period after `until` */
    int origin;        /* the period that ends on `until` */
    int year_starts;   /* a month */
} kz_periods;

/* Any period will do, also one before 0 or after the origin. */
kz_period kz_period_days(const kz_periods *periods, int period);
int kz_period_at(const kz_periods *periods, kz_date day);

/* The year of its last day. With `year_starts`, a year has the number of its first month. */
int kz_period_year(const kz_periods *periods, int period);

/* "2020" for a whole year, and otherwise its last day. Returns `text`. */
char *kz_period_label(const kz_periods *periods, int period, char text[KZ_DATE_TEXT]);

/* The days of a year that begins in the month `year_starts`, and the year of a day. */
kz_period kz_year_days(int year, int year_starts);
int kz_year_at(kz_date day, int year_starts);
