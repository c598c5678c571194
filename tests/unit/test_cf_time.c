#include "support/testing.h"

#include "io/raster/cf_time.h"

#include <stdio.h>
#include <string.h>

enum { BANDS = 3 };

typedef struct {
    const char *units, *calendar;
    double times[BANDS];
    const char *expected; /* the first and last day of the second band */
    double bounds[2 * BANDS];
} example;

static bool periods_of(example axis, kz_period periods[BANDS], kz_error *error) {
    kz_time_axis time = {.times = axis.times, .bounds = axis.bounds[1] != 0 ? axis.bounds : NULL};
    snprintf(time.units, sizeof time.units, "%s", axis.units);
    snprintf(time.calendar, sizeof time.calendar, "%s", axis.calendar);
    return kz_time_axis_periods(&time, BANDS, periods, error);
}

static void bands_get_their_days(void **state) {
    (void)state;
    static const example examples[] = {
        {"days since 2000-01-01", "", {15, 45, 75}, "2000-02-01 2000-02-29", {0}},
        {"days since 2000-1-1 0:0:0", "gregorian", {0, 7, 14}, "2000-01-08 2000-01-14", {0}},
        {"hours since 2000-01-01T12:00:00Z", "", {0, 24, 48}, "2000-01-02 2000-01-02", {0}},
        {"seconds since 1970-01-01", "", {0, 86399.99, 172800}, "1970-01-02 1970-01-02", {0}},
        {"months since 1960-01-01", "360_day", {12.5, 13.5, 14.5}, "1961-02-01 1961-02-28", {0}},
        {"days since 1990-01-01", "", {181, 546, 912}, "1991-01-01 1991-12-31", {0}},
        {"days since 2000-01-01", "noleap", {57, 58, 59}, "2000-02-28 2000-02-29", {0}},
        {"days since 1850-01-01", "365_day", {54750, 54751, 54752}, "2000-01-02 2000-01-02", {0}},
        {"days since 2001-01-01", "360_day", {45, 75, 105}, "2001-03-01 2001-03-31", {0}},
        {"days since 2000-01-01", "", {14, 7, 0}, "2000-01-08 2000-01-14", {0}},
        {"days since 1900-01-01", "julian", {58, 60, 61}, "1900-03-01 1900-03-01", {0}},
        {"days since 1582-10-04", "standard", {1, 2, 3}, "1582-10-16 1582-10-16", {0}},
        {"hours since 2000-01-01 00:00 -6", "", {0, 24, 48}, "2000-01-02 2000-01-02", {0}},
        {"day as %Y%m%d.%f", "", {20010116.5, 20010215, 20010316.5}, "2001-02-01 2001-02-28", {0}},
        /* CESM stamps a month at its end. */
        {"days since 2001-01-01",
         "noleap",
         {31, 59, 90},
         "2001-02-01 2001-02-28",
         {0, 31, 31, 59, 59, 90}},
        /* Bounds of no length say nothing. */
        {"days since 2001-01-01",
         "",
         {14, 45, 73},
         "2001-02-01 2001-02-28",
         {14, 14, 45, 45, 73, 73}},
        /* Means of 30 years, 20 years apart. */
        {"years since 1981-01-01",
         "",
         {15, 35, 55},
         "2006-01-01 2025-12-31",
         {0, 30, 20, 50, 40, 70}},
        /* Daymet leaves out the last day of a leap year. */
        {"days since 2016-01-01", "", {363.5, 364.5, 366.5}, "2016-12-30 2016-12-31", {0}},
        /* NCEP counts from the Julian year 1, and starts in 1948. */
        {"hours since 1-1-1", "", {17067072, 17067096, 17067120}, "1948-01-02 1948-01-02", {0}},
        {"days since 2001-01-01",
         "",
         {9, 29, 39},
         "2001-01-11 2001-01-30",
         {0, 10, 10, 30, 30, 40}},
        {"days since 2001-01-01", "", {9, 29, 39}, "2001-01-11 2001-01-30", {0, 9, 10, 29, 30, 39}},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        kz_period periods[BANDS];
        kz_error error;
        assert_true(periods_of(examples[i], periods, &error));
        char days[2][KZ_DATE_TEXT];
        char found[2 * KZ_DATE_TEXT];
        snprintf(found, sizeof found, "%s %s", kz_date_text(periods[1].first, days[0]),
                 kz_date_text(periods[1].last, days[1]));
        assert_string_equal(found, examples[i].expected);
    }
}

static void assert_period(kz_period period, const char *first, const char *last) {
    char day[KZ_DATE_TEXT];
    assert_string_equal(kz_date_text(period.first, day), first);
    assert_string_equal(kz_date_text(period.last, day), last);
}

/* The seasons of 1960 to 1990, from spring on. */
static void seasons_of_a_climatology_keep_their_months(void **state) {
    (void)state;
    kz_time_axis axis = {.units = "days since 1960-1-1",
                         .times = (double[]){106, 197, 289, 381},
                         .bounds = (double[]){60, 11109, 152, 11201, 244, 11292, 335, 11382},
                         .climatology = true};
    kz_period periods[4];
    assert_true(kz_time_axis_periods(&axis, 4, periods, &(kz_error){0}));
    assert_period(periods[0], "2000-03-01", "2000-05-31");
    assert_period(periods[2], "2000-09-01", "2000-11-30");
    assert_period(periods[3], "1999-12-01", "2000-02-29");
}

static void days_of_the_year_one_serve_a_leap_year(void **state) {
    (void)state;
    double times[365];
    for (int day = 0; day < 365; day++)
        times[day] = -15769752 + 24 * day;
    kz_time_axis axis = {.units = "hours since 1800-01-01 00:00:0.0", .times = times};
    kz_period periods[365];
    assert_true(kz_time_axis_is_climatology(&axis, 365));
    assert_true(kz_time_axis_periods(&axis, 365, periods, &(kz_error){0}));
    assert_period(periods[0], "2000-01-01", "2000-01-01");
    assert_period(periods[58], "2000-02-28", "2000-02-29");
    assert_period(periods[364], "2000-12-31", "2000-12-31");
}

static void unusable_axes_are_refused(void **state) {
    (void)state;
    static const example examples[] = {
        {"hours since 2000-01-01", "", {0, 6, 12}, "finer than a day", {0}},
        {"days since 2000-01-01", "lunar", {0, 1, 2}, "lunar", {0}},
        {"ages since 2000-01-01", "", {0, 1, 2}, "units", {0}},
        {"days since 2000-01-01", "", {0, 1, 1e30}, "no date", {0}},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        kz_period periods[BANDS];
        kz_error error;
        assert_false(periods_of(examples[i], periods, &error));
        assert_non_null(strstr(error.message, examples[i].expected));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_get_their_days),
        cmocka_unit_test(seasons_of_a_climatology_keep_their_months),
        cmocka_unit_test(days_of_the_year_one_serve_a_leap_year),
        cmocka_unit_test(unusable_axes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
