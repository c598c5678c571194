#include "io/raster/cf_calendar.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 15 October 1582, and the Julian 1 January of the year 0. */
enum { GREGORIAN_REFORM = -141427, JULIAN_YEAR_0 = -719530, FOUR_YEARS = 1461 };

bool kz_cf_read_calendar(const char *name, kz_cf_calendar *calendar, kz_error *error) {
    static const struct {
        const char *names;
        kz_cf_calendar calendar;
    } known[] = {{"|standard|gregorian", {0, GREGORIAN_REFORM}},
                 {"proleptic_gregorian|utc|tai", {0, INT32_MIN}},
                 {"julian", {0, INT32_MAX}},
                 {"noleap|no_leap|365_day|365_days|365", {365, 0}},
                 {"all_leap|366_day|366_days|366", {366, 0}},
                 {"360_day|360_days|360", {360, 0}}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (kz_is_among(name, known[i].names)) {
            *calendar = known[i].calendar;
            return true;
        }
    return kz_refuse(error, "its calendar \"%s\" is unknown. Give the layer dates", name);
}

/* These two serve the Julian calendar and those whose years are all alike. */
static int first_day_of(kz_cf_calendar calendar, int year) {
    return calendar.year_length ? year * calendar.year_length
                                : JULIAN_YEAR_0 + (int)ceil(year * (FOUR_YEARS / 4.0));
}

static int month_length(kz_cf_calendar calendar, int year, int month) {
    bool leap = calendar.year_length ? calendar.year_length == 366 : year % 4 == 0;
    return calendar.year_length == 360 ? 30 : kz_days_in_month(leap ? 2000 : 2001, month);
}

int kz_cf_day_of(kz_cf_calendar calendar, kz_civil civil) {
    if (!calendar.year_length && kz_date_of(civil) >= calendar.gregorian_from)
        return kz_date_of(civil);
    int carried = (int)floor((civil.month - 1) / 12.0);
    int day = first_day_of(calendar, civil.year + carried) + civil.day - 1;
    for (int month = 1; month < civil.month - 12 * carried; month++)
        day += month_length(calendar, civil.year + carried, month);
    return day;
}

kz_civil kz_cf_civil_of(kz_cf_calendar calendar, int day) {
    if (!calendar.year_length && day >= calendar.gregorian_from)
        return kz_civil_of(day);
    double year_length = calendar.year_length ? calendar.year_length : FOUR_YEARS / 4.0;
    kz_civil civil = {(int)floor((day - first_day_of(calendar, 0)) / year_length), 1, 1};
    civil.day += day - first_day_of(calendar, civil.year);
    while (civil.day > month_length(calendar, civil.year, civil.month))
        civil.day -= month_length(calendar, civil.year, civil.month++);
    return civil;
}

kz_date kz_cf_real_date(kz_cf_calendar calendar, int day) {
    kz_civil civil = kz_cf_civil_of(calendar, day);
    if (civil.day > kz_days_in_month(civil.year, civil.month))
        civil = (kz_civil){civil.year, civil.month + 1, 1};
    return kz_date_of(civil);
}

/* What follows "UNIT since", or NULL. */
static const char *after_since(const char *text, char unit[KZ_BARE_NAME]) {
    char since[8];
    int length = 0;
    bool found = sscanf(text, "%127s %7s %n", unit, since, &length) == 2;
    return found && kz_is_among(since, "since|after|from") ? text + length : NULL;
}

bool kz_cf_are_date_units(const char *text) {
    char unit[KZ_BARE_NAME];
    return strstr(text, " since ") || strcmp(text, KZ_CF_DIGITS) == 0 || after_since(text, unit);
}

static kz_duration unit_named(const char *word) {
    static const struct {
        const char *names;
        kz_duration length;
    } known[] = {{"nanoseconds|nanosecond|ns", {1e-9 / 86400, 0}},
                 {"microseconds|microsecond|us", {1e-6 / 86400, 0}},
                 {"milliseconds|millisecond|millisecs|msec|ms", {1e-3 / 86400, 0}},
                 {"seconds|second|secs|sec|s", {1.0 / 86400, 0}},
                 {"minutes|minute|mins|min", {1.0 / 1440, 0}},
                 {"hours|hour|hrs|hr|h", {1.0 / 24, 0}},
                 {"days|day|d", {1, 0}},
                 {"weeks|week", {7, 0}},
                 {"months|month", {0, 1}},
                 {"years|year|yr|common_years|common_year", {0, 12}}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (kz_is_among(word, known[i].names))
            return known[i].length;
    return (kz_duration){0, 0};
}

/* Up to three numbers between separators: UDUNITS lets them go unpadded, and the later ones out. */
static const char *read_parts(const char *text, const char *separators, long parts[3]) {
    for (int i = 0; i < 3 && isdigit((unsigned char)*text); i++) {
        char *end = NULL;
        parts[i] = strtol(text, &end, 10);
        text = end + (i < 2 && *end && strchr(separators, *end));
    }
    return text;
}

static kz_civil civil_in_digits(long digits) {
    return (kz_civil){(int)(digits / 10000 % 100000), (int)(digits / 100 % 100),
                      (int)(digits % 100)};
}

static bool is_civil(kz_civil civil) {
    return civil.year >= 0 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12 &&
           civil.day >= 1 && civil.day <= 31;
}

/* "-6", "+05:30", "UTC+0530" or nothing, in days. */
static double read_zone(const char *text) {
    text += strspn(text, " UTCGMZ");
    long parts[3] = {0};
    read_parts(text + (*text == '+' || *text == '-'), ":", parts);
    double hours = parts[0] >= 100 ? floor((double)parts[0] / 100) + (double)(parts[0] % 100) / 60
                                   : (double)parts[0] + (double)parts[1] / 60;
    return (*text == '-' ? -hours : hours) / 24;
}

static bool read_origin(const char *text, kz_cf_units *units) {
    long date[3] = {-1, 1, 1};
    long time[3] = {0};
    text = read_parts(text, "-/", date);
    bool plain = !isalpha((unsigned char)*text) || strchr("TZ", *text);
    text = read_parts(text + strspn(text, "T_ "), ":", time);
    units->origin = date[0] > 9999 ? civil_in_digits(date[0])
                                   : (kz_civil){(int)date[0], (int)date[1], (int)date[2]};
    units->origin_time = ((double)time[0] + (double)time[1] / 60 + (double)time[2] / 3600) / 24;
    units->zone = read_zone(*text == '.' ? text + 1 + strspn(text + 1, "0123456789") : text);
    return plain && is_civil(units->origin) && units->origin_time <= 1 && fabs(units->zone) < 1;
}

bool kz_cf_read_units(const char *text, kz_cf_units *units, kz_error *error) {
    *units = (kz_cf_units){0};
    if (strcmp(text, KZ_CF_DIGITS) == 0)
        return true;
    char word[KZ_BARE_NAME] = "";
    const char *origin = after_since(text, word);
    units->unit = unit_named(word);
    return (origin && kz_duration_days(units->unit) > 0 && read_origin(origin, units)) ||
           kz_refuse(error,
                     "its time units \"%s\" are not like \"days since 1950-01-01\". Give the "
                     "layer dates",
                     text);
}

double kz_cf_moment(kz_cf_calendar calendar, const kz_cf_units *units, double time) {
    if (kz_duration_days(units->unit) == 0) {
        kz_civil civil = civil_in_digits(time > 0 && time < 1e8 ? (long)time : 0);
        return is_civil(civil) ? kz_cf_day_of(calendar, civil) + fmod(time, 1) : NAN;
    }
    if (!(fabs(time * kz_duration_days(units->unit)) < 4e6))
        return NAN;
    kz_civil origin = units->origin;
    if (units->unit.months == 0)
        return kz_cf_day_of(calendar, origin) + units->origin_time + time * units->unit.days;
    /* Whoever counts in months means the calendar's, and not UDUNITS's twelfths of a year. */
    int months = (int)floor(time * units->unit.months + 0.01);
    return kz_cf_day_of(calendar, (kz_civil){origin.year, origin.month + months, 1});
}
