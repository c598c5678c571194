#include "io/raster/cf_time.h"

#include "base/text.h"
#include "io/raster/cf_calendar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAP_YEAR = 2000, LONGEST_YEAR = 366, LONGEST_SEASON = 92 };

/* Keeps midnight from rounding into the day before, and 23:59:59 in its own day. */
#define SLACK (0.5 / 86400)

/* Days of the file's calendar; `end` is the day after the last. */
typedef struct {
    int first, end, band;
} span;

typedef struct {
    const kz_time_axis *axis;
    kz_cf_calendar calendar;
    span *spans;
    int count;
    bool climatology;
} reading;

static kz_civil civil_of(const reading *time, int day) {
    return kz_cf_civil_of(time->calendar, day);
}

static int month_start(const reading *time, int day, int months_later) {
    kz_civil civil = civil_of(time, day);
    return kz_cf_day_of(time->calendar, (kz_civil){civil.year, civil.month + months_later, 1});
}

static int in_year(const reading *time, int day, int year) {
    kz_civil civil = civil_of(time, day);
    return kz_cf_day_of(time->calendar, (kz_civil){year, civil.month, civil.day});
}

static int by_first_day(const void *a, const void *b) {
    const span *one = a;
    const span *other = b;
    return one->first != other->first ? one->first - other->first : one->band - other->band;
}

/* Gives the first that overlaps the one before it, or 0. */
static int sort_spans(reading *time) {
    qsort(time->spans, (size_t)time->count, sizeof *time->spans, by_first_day);
    for (int i = 1; i < time->count; i++)
        if (time->spans[i].first < time->spans[i - 1].end)
            return i;
    return 0;
}

/* Days are those of the units' zone, unless the file's times fall on midnight in UTC. */
static bool read_units(const reading *time, const char *text, double first, kz_cf_units *units,
                       kz_error *error) {
    if (!kz_cf_read_units(text, units, error))
        return false;
    if (fabs(remainder(kz_cf_moment(time->calendar, units, first) - units->zone, 1)) < SLACK)
        units->origin_time -= units->zone;
    return true;
}

/* A day belongs to the band that holds its noon. False if the bounds are no dates, or no
 * periods. */
static bool read_bounds(reading *time) {
    const kz_time_axis *axis = time->axis;
    const char *text = kz_cf_are_date_units(axis->bounds_units) ? axis->bounds_units : axis->units;
    kz_cf_units units;
    if (!axis->bounds || !read_units(time, text, *axis->bounds, &units, &(kz_error){0}))
        return false;
    bool month_ends = true;
    bool instants = true;
    for (int i = 0; i < time->count; i++) {
        double one = kz_cf_moment(time->calendar, &units, axis->bounds[2 * (size_t)i]);
        double other = kz_cf_moment(time->calendar, &units, axis->bounds[2 * (size_t)i + 1]);
        if (isnan(one + other))
            return false;
        instants &= one == other;
        span *days = &time->spans[i];
        *days = (span){(int)ceil(fmin(one, other) - 0.5 - SLACK),
                       (int)ceil(fmax(one, other) - 0.5 - SLACK), i};
        if (days->end == days->first) {
            days->first = (int)floor((one + other) / 2 + SLACK);
            days->end = days->first + 1;
        }
        month_ends &=
            civil_of(time, days->first).day == 1 && civil_of(time, days->end + 1).day == 1;
    }
    /* An upper bound is mostly the next period's first day, but some files give this one's last. */
    for (int i = 0; month_ends && i < time->count; i++)
        time->spans[i].end++;
    return !instants;
}

/* The same, for sorted periods other than months. */
static void include_last_days(reading *time) {
    span *spans = time->spans;
    bool inclusive = false;
    for (int i = 1; i < time->count; i++) {
        if (spans[i - 1].end == spans[i].first)
            return;
        inclusive |= spans[i - 1].end + 1 == spans[i].first && spans[i].end > spans[i].first + 1;
    }
    for (int i = 0; inclusive && i < time->count; i++)
        spans[i].end++;
}

/* Keeps the part of the year that each span's bounds name. Winter begins in the year before. */
static void fold_bounds(reading *time) {
    for (span *days = time->spans; days < time->spans + time->count; days++) {
        int end = in_year(time, days->end, LEAP_YEAR);
        bool crosses_new_year = end <= in_year(time, days->first, LEAP_YEAR);
        bool ends_with_year = end == kz_cf_day_of(time->calendar, (kz_civil){LEAP_YEAR, 1, 1});
        days->first = in_year(time, days->first, LEAP_YEAR - (crosses_new_year && !ends_with_year));
        days->end = in_year(time, days->end, LEAP_YEAR + ends_with_year);
    }
}

/* Normals begin within a year of each other and end years later. Running means go on beginning. */
static bool are_normals(reading *time) {
    bool overlap = sort_spans(time) > 0;
    span first = time->spans[0];
    int year_later = in_year(time, first.first, civil_of(time, first.first).year + 1);
    return first.end - first.first > LONGEST_YEAR && (overlap || time->count == 1) &&
           time->spans[time->count - 1].first < year_later;
}

/* Means of 1981 to 2010 and of 2001 to 2030 each serve half of the years that they share. */
static void share_overlaps(reading *time) {
    span *spans = time->spans;
    for (int i = 1; i < time->count; i++)
        if (spans[i].first - spans[i - 1].first <= LONGEST_YEAR || spans[i].end <= spans[i - 1].end)
            return;
    for (int i = 1; i < time->count; i++)
        if (spans[i].first < spans[i - 1].end)
            spans[i].first = spans[i - 1].end =
                month_start(time, (spans[i].first + spans[i - 1].end) / 2 + 15, 0);
}

/* False if the bounds do not give each band days of its own. */
static bool use_bounds(reading *time) {
    if (!read_bounds(time))
        return false;
    bool stated = time->climatology;
    if (are_normals(time) || stated) {
        time->climatology = true;
        fold_bounds(time);
        if (time->count > 1)
            return !sort_spans(time);
        /* One mean of several whole years belongs to those years. */
        int length = time->spans->end - time->spans->first;
        if (length <= LONGEST_SEASON || (stated && length < 360))
            return true;
        time->climatology = false;
        read_bounds(time);
    }
    share_overlaps(time);
    return !sort_spans(time);
}

static bool read_times(reading *time, kz_error *error) {
    const kz_time_axis *axis = time->axis;
    kz_cf_units units;
    if (!read_units(time, axis->units, *axis->times, &units, error))
        return false;
    for (int i = 0; i < time->count; i++) {
        double day = floor(kz_cf_moment(time->calendar, &units, axis->times[i]) + SLACK);
        if (isnan(day))
            return kz_refuse(error, "its time axis holds %g, which is no date", axis->times[i]);
        time->spans[i] = (span){(int)day, (int)day + 1, i};
    }
    return true;
}

/* A year that never was marks a climatology. Models with calendars of their own do run from 1. */
static bool lie_in_no_year(const reading *time) {
    int year = civil_of(time, time->spans->first).year;
    for (int i = 1; i < time->count; i++)
        if (civil_of(time, time->spans[i].first).year != year)
            return false;
    return year == 0 || (year == 1 && !time->calendar.year_length);
}

static int by_value(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static int usual_gap(const reading *time, kz_error *error) {
    int *gaps = kz_allocate((size_t)time->count, sizeof *gaps, error);
    if (!gaps)
        return -1;
    for (int i = 1; i < time->count; i++)
        gaps[i - 1] = time->spans[i].first - time->spans[i - 1].first;
    qsort(gaps, (size_t)time->count - 1, sizeof *gaps, by_value);
    int gap = time->count > 1 ? gaps[(time->count - 2) / 2] : 1;
    free(gaps);
    return gap;
}

/* CESM stamps each month at its end, so that whole years run from 1 February to 1 January. */
static bool end_their_months(const reading *time) {
    kz_civil first = civil_of(time, time->spans->first);
    kz_civil last = civil_of(time, time->spans[time->count - 1].first);
    return time->axis->names_bounds && time->calendar.year_length == 365 && !time->climatology &&
           first.month == 2 && first.day == 1 && last.month == 1 && last.day == 1;
}

/* The whole month, season or year of a time. A season's time is its first, middle or last day. */
static span whole_months(const reading *time, span stamp, int months, bool ends_month) {
    kz_civil civil = civil_of(time, stamp.first);
    int before = months == 12 ? civil.month - 1 : months == 3 ? (civil.day + 4) / 16 : 0;
    before += ends_month;
    return (span){month_start(time, stamp.first, -before),
                  month_start(time, stamp.first, months - before), stamp.band};
}

/* How many months each time stands for, or 0. */
static int months_in(const reading *time, int gap) {
    int months = gap >= 28 && gap <= 31     ? 1
                 : gap >= 89 && gap <= 92   ? 3
                 : gap >= 360 && gap <= 366 ? 12
                                            : 0;
    for (int i = 0; i < time->count && months; i++) {
        int day = civil_of(time, time->spans[i].first).day;
        if ((months == 3 && day != 1 && (day < 14 || day > 17) && day < 28) ||
            (i > 0 && whole_months(time, time->spans[i - 1], months, false).end >
                          whole_months(time, time->spans[i], months, false).first))
            return 0;
    }
    return months;
}

static bool infer_ends(reading *time, kz_error *error) {
    int gap = usual_gap(time, error);
    int months = months_in(time, gap);
    span *spans = time->spans;
    bool shifted = months == 1 && end_their_months(time);
    for (int i = 0; i < time->count; i++) {
        int next = i + 1 < time->count ? spans[i + 1].first - spans[i].first : gap;
        int end = spans[i].first + (2 * next > 3 * gap ? gap : next);
        /* The last third or half of a month takes its 31st. */
        bool short_of_month =
            i + 1 == time->count && (gap == 10 || gap == 15) && civil_of(time, end).day == 31;
        if (months)
            spans[i] = whole_months(time, spans[i], months, shifted);
        else
            spans[i].end = end + short_of_month;
    }
    span *last = &spans[time->count - 1];
    int year_later = in_year(time, spans->first, civil_of(time, spans->first).year + 1);
    if (time->climatology && last->end > year_later)
        last->end = year_later;
    return gap >= 0;
}

static bool use_times(reading *time, kz_error *error) {
    if (!read_times(time, error))
        return false;
    for (span *day = time->spans; time->climatology && day < time->spans + time->count; day++) {
        day->first = in_year(time, day->first, LEAP_YEAR);
        day->end = day->first + 1;
    }
    /* The normals of several periods come round to the same days, and keep their own years. */
    if (time->climatology && sort_spans(time)) {
        time->climatology = false;
        return use_times(time, error);
    }
    const span *twin = time->spans + sort_spans(time);
    char text[KZ_DATE_TEXT];
    if (twin > time->spans)
        return kz_refuse(error,
                         "bands %d and %d are both of %s. Keep one map a day: average any that are "
                         "finer than a day, as with cdo daymean",
                         twin[-1].band + 1, twin->band + 1,
                         kz_date_text(kz_cf_real_date(time->calendar, twin->first), text));
    return infer_ends(time, error);
}

/* Leaves the spans sorted. The caller frees them, also after a failure. */
static bool read_axis(const kz_time_axis *axis, int count, reading *time, kz_error *error) {
    *time = (reading){.axis = axis, .count = count};
    time->spans = kz_allocate((size_t)count, sizeof *time->spans, error);
    if (!time->spans || !kz_cf_read_calendar(axis->calendar, &time->calendar, error))
        return false;
    time->climatology =
        axis->climatology || (read_times(time, &(kz_error){0}) && lie_in_no_year(time));
    if (!use_bounds(time))
        return use_times(time, error);
    include_last_days(time);
    return true;
}

/* Daily data often keep 365 days in a leap year by leaving out one of these. */
static bool is_spare_day(const reading *time, int day) {
    kz_civil civil = civil_of(time, day);
    return !time->calendar.year_length && kz_days_in_month(civil.year, 2) == 29 &&
           ((civil.month == 2 && civil.day == 29) || (civil.month == 12 && civil.day == 31));
}

bool kz_time_axis_periods(const kz_time_axis *axis, int count, kz_period *periods,
                          kz_error *error) {
    reading time;
    bool ok = read_axis(axis, count, &time, error);
    for (int i = 0; ok && i < count; i++) {
        span days = time.spans[i];
        days.end += count > 1 && days.end == days.first + 1 && is_spare_day(&time, days.end) &&
                    (i + 1 == count || time.spans[i + 1].first > days.end);
        periods[days.band] = (kz_period){kz_cf_real_date(time.calendar, days.first),
                                         kz_cf_real_date(time.calendar, days.end) - 1};
    }
    free(time.spans);
    return ok;
}

bool kz_time_axis_is_climatology(const kz_time_axis *axis, int count) {
    reading time;
    bool ok = read_axis(axis, count, &time, &(kz_error){0});
    free(time.spans);
    return ok && time.climatology;
}
