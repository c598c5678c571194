/* The calendars and time units of the CF conventions. */
#pragma once

#include "base/calendar.h"
#include "base/error.h"

/* Days are numbered within the file's own calendar. */
typedef struct {
    int year_length;        /* 360, 365 or 366; 0 where there are leap years */
    kz_date gregorian_from; /* the days before it are Julian */
} kz_cf_calendar;

/* An empty name is the standard calendar. */
bool kz_cf_read_calendar(const char *name, kz_cf_calendar *calendar, kz_error *error);

/* The month may lie outside 1 to 12. */
int kz_cf_day_of(kz_cf_calendar calendar, kz_civil civil);
kz_civil kz_cf_civil_of(kz_cf_calendar calendar, int day);

/* The real day that is written the same; for a 30 February, 1 March. */
kz_date kz_cf_real_date(kz_cf_calendar calendar, int day);

/* The units, of cdo's making, of times that spell their dates: 20200131.5. */
#define KZ_CF_DIGITS "day as %Y%m%d.%f"

typedef struct {
    kz_duration unit; /* none for KZ_CF_DIGITS */
    kz_civil origin;
    double origin_time, zone; /* in days; the zone is ahead of UTC */
} kz_cf_units;

/* Whether the text sets out to give dates, and not just a length of time. */
bool kz_cf_are_date_units(const char *text);
bool kz_cf_read_units(const char *text, kz_cf_units *units, kz_error *error);

/* The day and the part of it, in the units' own zone. NaN if the time is no date. */
double kz_cf_moment(kz_cf_calendar calendar, const kz_cf_units *units, double time);
