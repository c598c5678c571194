#include "base/calendar.h"

#include <math.h>
#include <stdio.h>

/* The C library's conversions take a lock that all threads share, and every step of every run needs
 * a date. These count from March, so that a leap day is a year's last. */
enum { DAYS_OF_400_YEARS = 146097, MARCH_OF_YEAR_0 = -719468 };

static int64_t floor_divide(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

static int64_t first_of_march(int64_t year) {
    return MARCH_OF_YEAR_0 + 365 * year + floor_divide(year, 4) - floor_divide(year, 100) +
           floor_divide(year, 400);
}

static int days_from_march(int months) {
    return (153 * months + 2) / 5;
}

/* Months past December are carried into the year. */
kz_date kz_date_of(kz_civil civil) {
    int64_t months = 12 * (int64_t)civil.year + civil.month - 3;
    int64_t year = floor_divide(months, 12);
    return (kz_date)(first_of_march(year) + days_from_march((int)(months - 12 * year)) + civil.day -
                     1);
}

kz_civil kz_civil_of(kz_date date) {
    int64_t year = floor_divide(400 * ((int64_t)date - MARCH_OF_YEAR_0 + 2), DAYS_OF_400_YEARS);
    year -= first_of_march(year) > date;
    int days = (int)(date - first_of_march(year));
    int months = (5 * days + 2) / 153;
    return (kz_civil){(int)year + (months >= 10), (months + 2) % 12 + 1,
                      days - days_from_march(months) + 1};
}

int kz_days_in_month(int year, int month) {
    return kz_date_of((kz_civil){year, month + 1, 1}) - kz_date_of((kz_civil){year, month, 1});
}

char *kz_date_text(kz_date date, char text[KZ_DATE_TEXT]) {
    kz_civil civil = kz_civil_of(date);
    snprintf(text, KZ_DATE_TEXT, "%04d-%02d-%02d", (int16_t)civil.year, (uint8_t)civil.month,
             (uint8_t)civil.day);
    return text;
}

kz_date kz_date_after(kz_date date, kz_duration duration, int times) {
    if (duration.months == 0)
        return date + (kz_date)duration.days * times;
    kz_civil civil = kz_civil_of(date);
    civil.month += (int)duration.months * times;
    int last = kz_days_in_month(civil.year, civil.month);
    if (civil.day > last)
        civil.day = last;
    return kz_date_of(civil);
}

double kz_duration_days(kz_duration duration) {
    return duration.days + duration.months * (365.25 / 12);
}

kz_date kz_new_year(int year) {
    return kz_date_of((kz_civil){year, 1, 1});
}

/* A leap day adds no step, so that all years have as many. */
static int steps_left_in_year(const kz_calendar *calendar, int days_gone) {
    int steps = (365 - days_gone) / (int)calendar->step_length.days;
    return steps > 1 ? steps : 1;
}

double kz_step_days(const kz_calendar *calendar) {
    return calendar->restart_yearly ? 365.25 / steps_left_in_year(calendar, 0)
                                    : kz_duration_days(calendar->step_length);
}

kz_date kz_first_day(const kz_calendar *calendar, int update) {
    kz_date start = calendar->start;
    int steps = update - 1;
    if (calendar->restart_yearly) {
        int year = kz_civil_of(start).year;
        int later = steps - steps_left_in_year(calendar, start - kz_new_year(year));
        int yearly = steps_left_in_year(calendar, 0);
        if (later >= 0) {
            start = kz_new_year(year + 1 + later / yearly);
            steps = later % yearly;
        }
    }
    return kz_date_after(start, calendar->step_length, steps);
}

int kz_step_of(const kz_calendar *calendar, kz_date date) {
    int step = 1 + (int)floor((date - calendar->start) / kz_step_days(calendar));
    while (kz_first_day(calendar, step) > date)
        step--;
    while (kz_first_day(calendar, step + 1) <= date)
        step++;
    return step;
}
