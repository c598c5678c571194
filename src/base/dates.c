#include "base/dates.h"

#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { UNSET = INT_MIN, LONGEST = 96 };

/* A format is tried only on text of its shape, in which 9 is any digit; strptime alone would take
 * 03 for a year. */
typedef struct {
    const char *start, *format;
} date_format;

static const date_format DATE_FORMATS[] = {
    {"9999-", "%Y-%m-%d"}, {"9999/", "%Y/%m/%d"}, {"9999.", "%Y.%m.%d"}, {"99999999", "%Y%m%d"},
    {"9999-", "%Y-%b-%d"}, {"9999-", "%Y-%m"},    {"9999/", "%Y/%m"},    {"9999", "%Y"},
    {"9999.0", "%Y.0"},    {"", "%d %b %Y"},      {"", "%d %b, %Y"},     {"", "%d-%b-%Y"},
    {"", "%d/%b/%Y"},      {"", "%b %d, %Y"},     {"", "%b %d %Y"},      {"", "%a, %d %b %Y"},
    {"", "%a, %b %d, %Y"}, {"", "%a %b %d %Y"},   {"", "%b %Y"},         {"", "%b-%Y"},
};

static bool starts_like(const char *text, const char *start) {
    for (; *start; start++, text++)
        if (*start == '9' ? !isdigit((unsigned char)*text) : *text != *start)
            return false;
    return true;
}

/* What may follow a day: "T10:00Z", " 8:14 AM PDT", "+02:00". */
static bool is_time_or_zone(const char *rest) {
    if (kz_is_among(rest, "|Z| UTC") || starts_like(rest, "+99:99") || starts_like(rest, "-99:99"))
        return true;
    size_t gap = strspn(rest, "T, ");
    return gap > 0 && !strchr(rest, '/') &&
           (starts_like(rest + gap, "9:99") || starts_like(rest + gap, "99:99") ||
            starts_like(rest, "T99"));
}

static bool parse_as(const char *text, const char *format, kz_period *period) {
    struct tm time = {.tm_year = UNSET, .tm_mon = 0, .tm_mday = 1};
    const char *rest = strptime(text, format, &time);
    bool has_day = strstr(format, "%d") || strstr(format, "%e") || strstr(format, "%j") ||
                   strstr(format, "%F") || strstr(format, "%D");
    bool has_month = strstr(format, "%m") || strstr(format, "%b") || strstr(format, "%B");
    if (!rest || time.tm_year == UNSET || (has_day ? !is_time_or_zone(rest) : *rest != '\0'))
        return false;
    kz_civil civil = {time.tm_year + 1900, time.tm_mon + 1, time.tm_mday};
    /* Under 100, it was a year in two digits. */
    bool short_year = civil.year < 100 && !starts_like(text, "9999");
    if (short_year || civil.day > kz_days_in_month(civil.year, civil.month))
        return false;
    period->first = period->last = kz_date_of(civil);
    if (!has_day)
        period->last = kz_date_after(period->first, (kz_duration){0, has_month ? 1 : 12}, 1) - 1;
    return true;
}

/* 28/06/2016 and 06/28/2016 can each mean one day only. */
static bool parse_either_way(const char *text, const char *day_first, const char *month_first,
                             kz_period *period) {
    kz_period other;
    if (!parse_as(text, day_first, period))
        return parse_as(text, month_first, period);
    return !parse_as(text, month_first, &other) || other.first == period->first;
}

static bool is_word(const char *at, const char *word) {
    return strncasecmp(at, word, strlen(word)) == 0 && !isalpha((unsigned char)at[strlen(word)]);
}

/* The length of a suffix at `at` that strptime refuses, as in "28th", "Sept" or "Jun.". */
static size_t suffix_length(const char *text, const char *at) {
    if (at == text)
        return 0;
    if (isdigit((unsigned char)at[-1]))
        return is_word(at, "st") || is_word(at, "nd") || is_word(at, "rd") || is_word(at, "th") ? 2
                                                                                                : 0;
    return (at - text >= 3 && is_word(at - 3, "sept")) ||
           (*at == '.' && isalpha((unsigned char)at[-1]));
}

/* The text as strptime knows it. One too long to be a date is left as it is. */
static const char *without_suffixes(const char *text, char plain[LONGEST]) {
    if (strlen(text) >= LONGEST)
        return text;
    size_t length = 0;
    for (const char *at = text; *at;) {
        size_t skipped = suffix_length(text, at);
        if (skipped)
            at += skipped;
        else
            plain[length++] = *at++;
    }
    plain[length] = '\0';
    return plain;
}

static bool parse_one(const char *written, const char *format, kz_period *period) {
    char plain[LONGEST];
    const char *text = without_suffixes(written, plain);
    if (format && (parse_as(written, format, period) || parse_as(text, format, period)))
        return true;
    for (size_t i = 0; i < sizeof DATE_FORMATS / sizeof *DATE_FORMATS; i++)
        if (starts_like(text, DATE_FORMATS[i].start) &&
            parse_as(text, DATE_FORMATS[i].format, period))
            return true;
    /* A date that contradicts the stated order shows that the order is wrong. */
    return !format && (parse_as(text, "%d.%m.%Y", period) ||
                       parse_either_way(text, "%d/%m/%Y", "%m/%d/%Y", period) ||
                       parse_either_way(text, "%d-%m-%Y", "%m-%d-%Y", period));
}

/* ISO 8601 lets a range's end leave out what it shares with its start: 2015-06-25/27. */
static bool parse_range(const char *text, kz_period *period) {
    const char *slash = strchr(text, '/');
    if (!slash || !starts_like(text, "9999") || strlen(text) >= LONGEST)
        return false;
    int length = (int)(slash - text);
    int shared = starts_like(slash + 1, "9999") ? 0 : length - (int)strlen(slash + 1);
    if (shared < 0 || (shared > 0 && text[shared - 1] != '-'))
        return false;
    char from[LONGEST];
    char to[LONGEST];
    snprintf(from, sizeof from, "%.*s", length, text);
    snprintf(to, sizeof to, "%.*s%s", shared, text, slash + 1);
    kz_period end;
    if (!parse_one(from, NULL, period) || !parse_one(to, NULL, &end))
        return false;
    period->last = end.last;
    return period->first <= period->last;
}

bool kz_parse_date(const char *text, const char *format, kz_period *period) {
    return parse_one(text, format, period) || parse_range(text, period);
}

int kz_parse_month(const char *text) {
    static const char *const FORMATS[] = {"%m", "%m.0", "%b", "%m-01", "1 %b", "%b 1"};
    char plain[LONGEST];
    text = without_suffixes(text, plain);
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
        struct tm time = {0};
        const char *rest = strptime(text, FORMATS[i], &time);
        if (rest && !*rest)
            return time.tm_mon + 1;
    }
    return 0;
}

kz_period kz_shift_year(kz_period period, int first_month) {
    kz_civil first = kz_civil_of(period.first);
    kz_civil next = kz_civil_of(period.last + 1);
    if (first_month <= 1 || first.month * first.day * next.month * next.day != 1)
        return period;
    first.month = next.month = first_month;
    return (kz_period){kz_date_of(first), kz_date_of(next) - 1};
}
