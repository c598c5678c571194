#include "io/raster/band_names.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WORDS = 32, MARGIN = 2 };

/* A run of digits or of letters. */
typedef struct {
    const char *text;
    int digits;  /* 0 for letters */
    int month;   /* that its letters name, or 0 */
    char joiner; /* the one mark between it and the word before, or 0 */
} word;

static int month_named(const char *text, int length) {
    char name[16];
    snprintf(name, sizeof name, "%.*s", length, text);
    int place = kz_place_among(name, "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|"
                                     "february|march|april|may|june|july|august|september|october|"
                                     "november|december");
    return kz_is_among(name, "sept") ? 9 : place < 0 ? 0 : place % 12 + 1;
}

static int split(const char *name, word *words) {
    int count = 0;
    const char *end = name;
    for (const char *at = name; *at && count < MOST_WORDS; at = end) {
        while (*at && !isalnum((unsigned char)*at))
            at++;
        word *next = &words[count++];
        *next = (word){.text = at, .digits = (int)strspn(at, "0123456789")};
        if (at == end + 1 && strchr("-._/ ", *end))
            next->joiner = *end;
        for (end = at + next->digits; !next->digits && isalpha((unsigned char)*end);)
            end++;
        next->month = month_named(at, (int)(end - at));
    }
    return count;
}

static int number_in(const word *from, int first, int digits) {
    int number = 0;
    for (int i = first; i < first + digits; i++)
        number = 10 * number + from->text[i] - '0';
    return number;
}

static bool is_short(const word *one) {
    return one->digits == 1 || one->digits == 2;
}

static int short_number(const word *one) {
    return is_short(one) ? number_in(one, 0, one->digits) : 0;
}

static bool starts_with_year(const word *one) {
    return one->digits >= 4 && number_in(one, 0, 4) >= 1800 && number_in(one, 0, 4) <= 2300;
}

static bool set_date(int year, int month, int day, kz_civil *date) {
    *date = (kz_civil){year, month, day};
    return month >= 1 && month <= 12 && day <= kz_days_in_month(year, month);
}

static bool set_day_of_year(int year, int day, kz_civil *date) {
    *date = kz_civil_of(kz_date_of((kz_civil){year, 1, 1}) + day - 1);
    return date->year == year;
}

/* 202107, 2021185, or 20210704 and perhaps a time. */
static bool read_digits(const word *one, kz_civil *date) {
    int year = number_in(one, 0, 4);
    if (one->digits == 7)
        return set_day_of_year(year, number_in(one, 4, 3), date);
    return one->digits % 2 == 0 &&
           set_date(year, number_in(one, 4, 2), one->digits > 6 ? number_in(one, 6, 2) : 0, date);
}

static bool read_around_year(const word *at, bool month_first, kz_civil *date) {
    int year = number_in(at, 0, 4);
    if (at[1].joiner && at[1].digits == 3)
        return set_day_of_year(year, number_in(at + 1, 0, 3), date);
    if (at[1].joiner && is_short(at + 1)) {
        /* 2021_07_2 is the second third of a month. */
        bool day = at[2].joiner == at[1].joiner && (at[2].digits == 2 || at[2].joiner != '_');
        return set_date(year, short_number(at + 1), day ? short_number(at + 2) : 0, date);
    }
    if (at->joiner && is_short(at - 1) && at[-1].joiner == at->joiner && is_short(at - 2))
        return set_date(year, short_number(at - 1 - month_first),
                        short_number(at - 2 + month_first), date);
    /* The first number of Earth Engine's 3_2021, like that of bio12_2021, is no month. */
    if (at->joiner && at[-1].digits == 2 && (at[-1].joiner || !at[-2].text))
        return set_date(year, short_number(at - 1), 0, date);
    *date = (kz_civil){year, 0, 0};
    return true;
}

bool kz_date_in_name(const char *name, bool month_first, kz_civil *date) {
    word room[MOST_WORDS + 2 * MARGIN] = {0};
    word *words = room + MARGIN;
    int count = split(name, words);
    const word *year = NULL;
    const word *month = NULL;
    int years = 0;
    for (const word *one = words; one < words + count; one++) {
        if (starts_with_year(one) && one->digits > 4 && read_digits(one, date))
            return true;
        if (starts_with_year(one) && one->digits == 4 && years++ == 0)
            year = one;
        month = one->month && !month ? one : month;
    }
    /* Two years are those of a long-term mean, unless they are of a first and a last day. */
    if (month && years != 1)
        return set_date(0, month->month, 0, date);
    if (month)
        return set_date(number_in(year, 0, 4), month->month,
                        short_number(is_short(month + 1) ? month + 1 : month - 1), date);
    return year && read_around_year(year, month_first, date) && (years == 1 || date->day);
}
