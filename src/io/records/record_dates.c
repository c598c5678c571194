#include "io/records/record_dates.h"

#include "base/units.h"

#include <string.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400, YEAR = 1, MONTH, DAY }; /* the last three: columns after a date's */

/* From columns of year, month and day, of which the later may be blank. */
static bool parse_parts(const kz_row *row, int date, kz_period *when) {
    const char *day_text = kz_record_field(row, date + DAY);
    const char *month_text = kz_record_field(row, date + MONTH);
    double day = 0;
    int month = kz_parse_month(month_text);
    int year = kz_civil_of(when->first).year;
    if (!*month_text)
        return true;
    int days = month ? kz_days_in_month(year, month) : 0;
    if (!month || (*day_text && (!kz_parse_number(day_text, &day) || day < 1 || day > days)))
        return false;
    when->first = kz_date_of((kz_civil){year, month, day > 0 ? (int)day : 1});
    when->last = when->first + (day > 0 ? 0 : days - 1);
    return true;
}

/* One date, or two with a dash or "to" between them. */
static bool parse_period(const char *text, const char *format, kz_period *when) {
    static const char *const JOINTS[] = {" to ", " - ", " – ", " / ", "–", "--", "-"};
    for (size_t i = 0; i < sizeof JOINTS / sizeof *JOINTS; i++) {
        const char *joint = strstr(text, JOINTS[i]);
        char start[64] = "";
        kz_period end;
        if (!joint)
            continue;
        kz_append(start, sizeof start, "%.*s", (int)(joint - text), text);
        const char *rest = joint + strlen(JOINTS[i]);
        /* 2010-11 is a month. */
        if (strlen(rest) >= 4 && kz_parse_date(start, format, when) &&
            kz_parse_date(rest, format, &end) && when->first <= end.last) {
            when->last = end.last;
            return true;
        }
    }
    return kz_parse_date(text, format, when);
}

static const char *date_remedy(const kz_records_spec *spec, const char *text) {
    if (spec->date_format)
        return "is no date in the stated `date_format` (--date-format)";
    if (strspn(text, "0123456789") == 5)
        return "looks like a spreadsheet's day number; format the column as dates, and save again";
    return "is no date, or could be several; write 2015-04-03, or state a `date_format` "
           "(--date-format) such as "
           "\"%d/%m/%y\" or \"%m/%d/%Y\"";
}

/* strptime takes the year 65 for 2065, when nothing can have been seen yet. */
static bool has_wrong_century(const kz_records_spec *spec, const char *text, kz_period when) {
    const char *format = spec->date_format;
    if (!format || !(strstr(format, "%y") || strstr(format, "%D")))
        return false;
    kz_period unaided;
    kz_date tomorrow = (kz_date)(time(NULL) / SECONDS_A_DAY) + 1;
    return when.first > tomorrow && !kz_parse_date(text, NULL, &unaided);
}

static bool read_date(const kz_records_spec *spec, const kz_row *row, int date, kz_period *when,
                      kz_error *error) {
    const char *text = kz_record_field(row, date);
    const char *year = kz_record_field(row, date + YEAR);
    *when = (kz_period){KZ_NO_DATE, KZ_NO_DATE};
    if (*text && !parse_period(text, spec->date_format, when))
        return kz_row_refuse(row, date, date_remedy(spec, text), error);
    if (*text && has_wrong_century(spec, text, *when))
        return kz_row_refuse(row, date,
                             "would lie in the future, as two digits stand for 1969 to 2068; write "
                             "the year in four",
                             error);
    if (!*text && *year && !(parse_period(year, NULL, when) && parse_parts(row, date, when)))
        return kz_row_refuse(row, date + YEAR,
                             "makes no date with its month and day; a year has four digits", error);
    if (when->first != KZ_NO_DATE)
        *when = kz_shift_year(*when, spec->year_starts);
    return true;
}

bool kz_record_period(const kz_records_spec *spec, const kz_row *row, kz_period *when,
                      kz_error *error) {
    kz_period end;
    if (!read_date(spec, row, KZ_IN_DATE, when, error))
        return false;
    if (spec->begun_by_0_1 || (spec->date && !kz_mentions(spec->date, "start|begin|from|first")))
        return true;
    if (!read_date(spec, row, KZ_IN_END_DATE, &end, error))
        return false;
    if (end.first == KZ_NO_DATE)
        return true;
    if (when->first == KZ_NO_DATE) /* "by 1990" */
        when->first = kz_date_of((kz_civil){1, 1, 1});
    when->last = end.last;
    int column = KZ_IN_END_DATE + (*kz_record_field(row, KZ_IN_END_DATE) ? 0 : YEAR);
    return when->first <= when->last ||
           kz_row_refuse(row, column, "is before the record's start; correct one of them", error);
}
