/* Numbers, units and dates as people write them, and the calendar. */
#include "base/dates.h"
#include "base/text.h"
#include "base/units.h"
#include "support/inputs.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void distances_come_in_any_unit(void **state) {
    (void)state;
    const struct {
        const char *text;
        double metres;
    } cases[] = {{"800", 800},     {"800 m", 800},        {"12km", 12000},
                 {"1.5 KM", 1500}, {"2 miles", 3218.688}, {"100 ft", 30.48},
                 {"1e3 m", 1000},  {"010", 10},           {"2\xC2\xA0km", 2000}};
    double metres;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(kz_parse_distance(cases[i].text, &metres));
        assert_near(metres, cases[i].metres, 1e-9);
    }
    const char *wrong[] = {"", "km", "1,5 km", "1 000 m", "3 ha", "nan", "inf m", "0x10", "1e999"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(kz_parse_distance(wrong[i], &metres));
}

static void durations_and_directions_are_read(void **state) {
    (void)state;
    kz_duration duration;
    assert_true(kz_parse_duration("2 weeks", &duration) && duration.days == 14);
    assert_true(kz_parse_duration("year", &duration) && duration.months == 12);
    assert_false(kz_parse_duration("7", &duration));
    assert_false(kz_parse_duration("-1 day", &duration));
    double degrees;
    assert_true(kz_parse_direction("north-east", &degrees) && degrees == 45);
    assert_true(kz_parse_direction("WSW", &degrees) && degrees == 247.5);
    assert_true(kz_parse_direction("E", &degrees) && degrees == 90);
    assert_true(kz_parse_direction("30°", &degrees) && degrees == 30);
    assert_false(kz_parse_direction("up", &degrees));
}

static void numbers_are_written_exactly(void **state) {
    (void)state;
    char text[KZ_NUMBER_TEXT];
    assert_string_equal(kz_number_text(0.1, text), "0.1");
    for (int i = -300; i <= 300; i++) {
        double back;
        assert_true(kz_parse_number(kz_number_text(-exp(i), text), &back) && back == -exp(i));
    }
}

static const char *days_of(const char *date, const char *format) {
    static char days[64];
    char first[KZ_DATE_TEXT];
    char last[KZ_DATE_TEXT];
    kz_period period;
    if (!kz_parse_date(date, format, &period))
        return "refused";
    snprintf(days, sizeof days, "%s", kz_date_text(period.first, first));
    if (period.last != period.first)
        kz_append(days, sizeof days, " to %s", kz_date_text(period.last, last));
    return days;
}

static void a_day_has_many_spellings(void **state) {
    (void)state;
    const char *spellings[] = {"2016-06-28",        "2016/6/28",
                               "20160628",          "28 Jun 2016",
                               "28-JUN-2016",       "June 28, 2016",
                               "28.06.2016",        "28/06/2016",
                               "6/28/2016 0:00",    "2016-06-28T23:30:00-08:00",
                               "2016-06-28T10:00Z", "2016/06/28 8:14 AM PDT",
                               "2016-06-28+02:00",  "2016-06-28T08:00/2016-06-28T09:00",
                               "Tue, 28 Jun 2016",  "2016-06-28 15:14:00 UTC",
                               "28th June 2016",    "Tue., Jun. 28th, 2016"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_string_equal(days_of(spellings[i], NULL), "2016-06-28");
    const char *in_september[] = {"1 Sept 2015", "SEPT. 1ST, 2015", "1 September 2015"};
    for (size_t i = 0; i < COUNT_OF(in_september); i++)
        assert_string_equal(days_of(in_september[i], NULL), "2015-09-01");
    assert_string_equal(days_of("01-Sept-15", "%d-%b-%y"), "2015-09-01");
    assert_int_equal(kz_parse_month("Sept."), 9);
}

static void an_imprecise_date_is_a_period(void **state) {
    (void)state;
    assert_string_equal(days_of("2004", NULL), "2004-01-01 to 2004-12-31");
    assert_string_equal(days_of("1930-01", NULL), "1930-01-01 to 1930-01-31");
    assert_string_equal(days_of("Feb 2024", NULL), "2024-02-01 to 2024-02-29");
    assert_string_equal(days_of("2015-06-25/2015-06-27", NULL), "2015-06-25 to 2015-06-27");
    assert_string_equal(days_of("2015-06-25/27", NULL), "2015-06-25 to 2015-06-27");
    assert_string_equal(days_of("2007/2009", NULL), "2007-01-01 to 2009-12-31");
}

static void an_ambiguous_date_needs_a_format(void **state) {
    (void)state;
    const char *wrong[] = {"03/04/15",
                           "03/04/2015",
                           "28/06/16",
                           "2015-02-29",
                           "15",
                           "42549",
                           "2015-13",
                           "28 Jun 16",
                           "2015-06-27/2015-06-25",
                           ""};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_string_equal(days_of(wrong[i], NULL), "refused");
    assert_string_equal(days_of("03/04/15", "%d/%m/%y"), "2015-04-03");
    assert_string_equal(days_of("03/04/15", "%m/%d/%y"), "2015-03-04");
    assert_string_equal(days_of("03/04/15", "%m/%d/%Y"), "refused");
    assert_string_equal(days_of("03/04/2015", "%m/%d/%y"), "refused");
    assert_string_equal(days_of("28/06/2016", "%m/%d/%Y"), "refused");
    assert_string_equal(days_of("28.06.2016", "%m.%d.%Y"), "refused");
}

static void dates_are_those_of_the_c_library(void **state) {
    (void)state;
    for (kz_date date = -8000000; date < 8000000; date += abs(date) < 150000 ? 1 : 997) {
        struct tm known;
        gmtime_r(&(time_t){(time_t)date * 86400}, &known);
        kz_civil civil = kz_civil_of(date);
        assert_true(civil.year == known.tm_year + 1900 && civil.month == known.tm_mon + 1 &&
                    civil.day == known.tm_mday);
        assert_true(kz_date_of(civil) == date &&
                    kz_date_of((kz_civil){civil.year + 2, civil.month - 24, civil.day}) == date);
    }
}

static void steps_follow_the_calendar(void **state) {
    (void)state;
    char text[KZ_DATE_TEXT];
    kz_calendar monthly = {true, kz_date_of((kz_civil){2024, 1, 31}), {0, 1}, false};
    assert_string_equal(kz_date_text(kz_first_day(&monthly, 2), text), "2024-02-29");
    assert_string_equal(kz_date_text(kz_first_day(&monthly, 3), text), "2024-03-31");
    assert_string_equal(kz_date_text(kz_first_day(&monthly, 14), text), "2025-02-28");
    kz_calendar daily = {true, kz_date_of((kz_civil){1900, 1, 1}), {1, 0}, false};
    assert_int_equal(kz_step_of(&daily, kz_date_of((kz_civil){2000, 12, 31})), 101 * 365 + 25);
    for (int step = -20; step < 500; step++) {
        assert_int_equal(kz_step_of(&monthly, kz_first_day(&monthly, step)), step);
        assert_int_equal(kz_step_of(&monthly, kz_first_day(&monthly, step) - 1), step - 1);
    }
}

static void any_text_gives_a_sound_value_or_none(void **state) {
    (void)state;
    const char *pieces[] = {"2016", "06", "31", "9",  "-",   "/",    ".", " ",    "T", ":",
                            "Jun",  ",",  "e",  "km", "day", "year", "+", "\xFF", "0", "%"};
    uint64_t random = 1;
    int dates = 0;
    for (int trial = 0; trial < 30000; trial++) {
        char text[128] = "";
        for (int i = 0; i <= trial % 7; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            kz_append(text, sizeof text, "%s", pieces[(random >> 33) % 20]);
        }
        double number;
        kz_period period;
        kz_duration duration;
        assert_true(!kz_parse_distance(text, &number) || isfinite(number));
        assert_true(!kz_parse_direction(text, &number) || isfinite(number));
        assert_true(!kz_parse_duration(text, &duration) || kz_duration_days(duration) > 0);
        if (kz_parse_date(text, NULL, &period)) {
            dates++;
            assert_true(period.first <= period.last);
            assert_in_range(kz_civil_of(period.first).year, 0, 9999);
        }
    }
    assert_true(dates > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_come_in_any_unit),
        cmocka_unit_test(durations_and_directions_are_read),
        cmocka_unit_test(numbers_are_written_exactly),
        cmocka_unit_test(a_day_has_many_spellings),
        cmocka_unit_test(an_imprecise_date_is_a_period),
        cmocka_unit_test(an_ambiguous_date_needs_a_format),
        cmocka_unit_test(dates_are_those_of_the_c_library),
        cmocka_unit_test(steps_follow_the_calendar),
        cmocka_unit_test(any_text_gives_a_sound_value_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
