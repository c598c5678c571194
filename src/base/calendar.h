/* Days of the Gregorian calendar, and how a run's steps lie on them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Days since 1970-01-01. */
typedef int32_t kz_date;
#define KZ_NO_DATE INT32_MIN

typedef struct {
    int year, month, day; /* January is 1 */
} kz_civil;

/* A week is 7 days and a year 12 months. One of the two is 0. */
typedef struct {
    double days, months;
} kz_duration;

typedef struct {
    bool given;
    kz_date start;
    kz_duration step_length; /* whole days or whole months */
    bool restart_yearly;     /* steps of days begin anew each 1 January */
} kz_calendar;

enum { KZ_DATE_TEXT = 16 };

int kz_days_in_month(int year, int month);
kz_date kz_date_of(kz_civil civil);
kz_civil kz_civil_of(kz_date date);

/* Writes YYYY-MM-DD and returns `text`. */
char *kz_date_text(kz_date date, char text[KZ_DATE_TEXT]);

/* `times` whole durations later. A month after 31 January is the last day of February. */
kz_date kz_date_after(kz_date date, kz_duration duration, int times);

/* Counts a month as a twelfth of 365.25 days. */
double kz_duration_days(kz_duration duration);

kz_date kz_new_year(int year);

/* The mean length of a step. Steps that restart yearly are equal shares of 365.25 days. */
double kz_step_days(const kz_calendar *calendar);

/* start + (update - 1) step lengths, unless steps restart yearly: then a year's last step takes its
 * spare days. Step k is the state when update k + 1 begins. */
kz_date kz_first_day(const kz_calendar *calendar, int update);

/* The update that contains the date; 0 or less before the start. */
int kz_step_of(const kz_calendar *calendar, kz_date date);
