#include "io/cf_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Days are counted in the file's own calendar, whose years have `year` days; 0 is the real one. */
typedef struct {
    int year;
    bool julian_before_1582;
    kz_duration unit;
    kz_civil origin;
    double origin_time; /* the part of a day */
} clock_rules;

static int month_length(int year, int month) {
    return year == 360 ? 30 : kz_days_in_month(year == 366 ? 2000 : 2001, month);
}

static int day_of(int year, kz_civil civil) {
    if (year == 0)
        return kz_date_of(civil);
    int day = (civil.year + (civil.month - 1) / 12) * year + civil.day - 1;
    for (int month = 1; month <= (civil.month - 1) % 12; month++)
        day += month_length(year, month);
    return day;
}

static kz_civil civil_of(int year, int day) {
    if (year == 0)
        return kz_civil_of(day);
    kz_civil civil = {(int)floor((double)day / year), 1, 1};
    civil.day += day - civil.year * year;
    while (civil.day > month_length(year, civil.month))
        civil.day -= month_length(year, civil.month++);
    return civil;
}

static kz_date real_date(int year, int day) {
    kz_civil civil = civil_of(year, day);
    if (civil.day > kz_days_in_month(civil.year, civil.month))
        civil = (kz_civil){civil.year, civil.month + 1, 1};
    return kz_date_of(civil);
}

static bool read_calendar(const char *name, clock_rules *rules, kz_error *error) {
    static const struct {
        const char *name;
        int year;
    } known[] = {{"", 0},           {"standard", 0},  {"gregorian", 0}, {"proleptic_gregorian", 0},
                 {"noleap", 365},   {"no_leap", 365}, {"365_day", 365}, {"366_day", 366},
                 {"all_leap", 366}, {"360_day", 360}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(name, known[i].name) == 0) {
            rules->year = known[i].year;
            rules->julian_before_1582 = i < 3;
            return true;
        }
    return kz_refuse(error, "its calendar \"%s\" is unknown. Give the layer dates", name);
}

static bool read_units(const char *units, clock_rules *rules, kz_error *error) {
    static const struct {
        const char *start;
        kz_duration length;
    } known[] = {{"s", {1.0 / 86400, 0}},
                 {"min", {1.0 / 1440, 0}},
                 {"h", {1.0 / 24, 0}},
                 {"d", {1, 0}},
                 {"week", {7, 0}},
                 {"month", {0, 1}},
                 {"year", {0, 12}},
                 {"milli", {1e-3 / 86400, 0}},
                 {"micro", {1e-6 / 86400, 0}},
                 {"nano", {1e-9 / 86400, 0}}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strncasecmp(units, known[i].start, strlen(known[i].start)) == 0)
            rules->unit = known[i].length;
    /* Year, month, day, hour and minute; UDUNITS lets them go unpadded, and the later ones out. */
    long parts[5] = {-1, 1, 1, 0, 0};
    const char *text = strstr(units, " since ");
    text = text ? text + strlen(" since") : "";
    for (int i = 0; i < 5 && *text && strchr("-T :", *text); i++) {
        char *end = NULL;
        long part = strtol(text + 1, &end, 10);
        if (end == text + 1)
            break;
        parts[i] = part;
        text = end;
    }
    if (kz_duration_days(rules->unit) == 0 || parts[0] < 0 || parts[0] > 9999 || parts[1] < 1 ||
        parts[1] > 12 || parts[2] < 1 || parts[2] > 31 || labs(parts[3]) > 24 ||
        labs(parts[4]) > 60)
        return kz_refuse(error,
                         "its time units \"%s\" are not like \"days since 1950-01-01\". "
                         "Give the layer dates",
                         units);
    rules->origin = (kz_civil){(int)parts[0], (int)parts[1], (int)parts[2]};
    rules->origin_time = (double)parts[3] / 24 + (double)parts[4] / 1440;
    return true;
}

static bool day_at(const clock_rules *rules, double time, int *day, kz_error *error) {
    if (!(fabs(time * kz_duration_days(rules->unit)) < 4e6))
        return kz_refuse(error, "its time axis holds %g, which is no date", time);
    kz_civil origin = rules->origin;
    if (rules->unit.months > 0) {
        int months =
            origin.year * 12 + origin.month - 1 + (int)floor(time * rules->unit.months + 0.01);
        months = months < 0 ? 0 : months;
        *day = day_of(rules->year, (kz_civil){months / 12, months % 12 + 1, 1});
        return true;
    }
    /* A minute's slack keeps midnight from rounding into the day before. */
    *day = day_of(rules->year, origin) +
           (int)floor(rules->origin_time + time * rules->unit.days + 1e-3);
    /* Reanalyses count from the Julian year 1. */
    if (rules->julian_before_1582 && origin.year < 1582 &&
        *day > kz_date_of((kz_civil){1582, 10, 14})) {
        int year = origin.year - (origin.month <= 2);
        *day += year / 100 - year / 400 - 2;
    }
    return true;
}

static int by_value(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static int usual_gap(const kz_period *days, int count, kz_error *error) {
    int *gaps = kz_allocate((size_t)count, sizeof *gaps, error);
    if (!gaps)
        return -1;
    for (int i = 1; i < count; i++)
        gaps[i - 1] = days[i].first - days[i - 1].first;
    qsort(gaps, (size_t)count - 1, sizeof *gaps, by_value);
    int gap = count > 1 ? gaps[(count - 2) / 2] : 1;
    free(gaps);
    return gap;
}

static kz_period whole_months(int year, int day, int months) {
    kz_civil civil = civil_of(year, day);
    int month = months == 12 ? 1 : civil.month;
    return (kz_period){day_of(year, (kz_civil){civil.year, month, 1}),
                       day_of(year, (kz_civil){civil.year, month + months, 1}) - 1};
}

/* Daily data often keep 365 days in a leap year by leaving out one of these. */
static bool spare_day(kz_date day) {
    kz_civil civil = kz_civil_of(day);
    return kz_days_in_month(civil.year, 2) == 29 &&
           ((civil.month == 2 && civil.day == 29) || (civil.month == 12 && civil.day == 31));
}

static bool infer_ends(int year, kz_period *days, int count, kz_error *error) {
    int gap = usual_gap(days, count, error);
    int months = gap >= 28 && gap <= 31 ? 1 : gap >= 360 && gap <= 366 ? 12 : 0;
    for (int i = 1; i < count && months; i++)
        if (whole_months(year, days[i - 1].first, months).last >= days[i].first)
            months = 0;
    for (int i = 0; i < count; i++) {
        int next = i + 1 < count ? days[i + 1].first - days[i].first : gap;
        if (months)
            days[i] = whole_months(year, days[i].first, months);
        else
            days[i].last = days[i].first + (2 * next > 3 * gap ? gap : next) - 1;
    }
    return gap >= 0;
}

bool kz_time_axis_periods(const kz_time_axis *axis, int count, kz_period *periods,
                          kz_error *error) {
    clock_rules rules = {0};
    if (!read_calendar(axis->calendar, &rules, error) || !read_units(axis->units, &rules, error))
        return false;
    for (size_t i = 0; i < (size_t)count; i++) {
        kz_period *days = &periods[i];
        if (!day_at(&rules, axis->bounds ? axis->bounds[2 * i] : axis->times[i], &days->first,
                    error) ||
            (axis->bounds && !day_at(&rules, axis->bounds[2 * i + 1], &days->last, error)))
            return false;
        char text[KZ_DATE_TEXT];
        if (i > 0 && days->first <= days[-1].first)
            return kz_refuse(error,
                             "band %zu, of %s, is not on a later day than the band before it. Sort "
                             "the times, and average any that are finer than a day",
                             i + 1, kz_date_text(real_date(rules.year, days->first), text));
    }
    if (!axis->bounds && !infer_ends(rules.year, periods, count, error))
        return false;
    /* An upper bound is mostly the next period's first day, but some files give this one's last. */
    bool inclusive = count > 1 && periods[0].last == periods[1].first - 1;
    for (int i = 0; i < count; i++) {
        int end =
            periods[i].last + (!axis->bounds || inclusive || periods[i].last == periods[i].first);
        if (end == periods[i].first + 1 && rules.year == 0 && spare_day(end) &&
            (i + 1 == count || periods[i + 1].first > end))
            end++;
        periods[i] =
            (kz_period){real_date(rules.year, periods[i].first), real_date(rules.year, end) - 1};
    }
    return true;
}
