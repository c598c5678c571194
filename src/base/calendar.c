#include "base/calendar.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400 };

kz_date kz_date_of(kz_civil civil) {
    /* timegm carries months past December into the year. */
    struct tm time = {
        .tm_year = civil.year - 1900, .tm_mon = civil.month - 1, .tm_mday = civil.day};
    return (kz_date)(timegm(&time) / SECONDS_A_DAY);
}

kz_civil kz_civil_of(kz_date date) {
    time_t seconds = (time_t)date * SECONDS_A_DAY;
    struct tm time;
    gmtime_r(&seconds, &time);
    return (kz_civil){time.tm_year + 1900, time.tm_mon + 1, time.tm_mday};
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

kz_date kz_first_day(const kz_calendar *calendar, int update) {
    return kz_date_after(calendar->start, calendar->step_length, update - 1);
}

int kz_step_of(const kz_calendar *calendar, kz_date date) {
    int step = 1 + (int)floor((date - calendar->start) / kz_duration_days(calendar->step_length));
    while (kz_first_day(calendar, step) > date)
        step--;
    while (kz_first_day(calendar, step + 1) <= date)
        step++;
    return step;
}
