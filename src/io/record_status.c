#include "io/record_status.h"

#include "base/units.h"
#include "io/record_count.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { LONGEST_STATUS = 60, MEANINGS = KZ_STATUS_CAPTIVE + 1 };

#define MAP_WORDS "`present` or `absent` (--present, --absent)"

/* What the columns of one row have said so far. */
typedef struct {
    kz_record_table *table;
    const kz_status_columns *columns;
    const kz_row *row;
    kz_record *record;
    const kz_status_column *said[MEANINGS];   /* the first to say each */
    const kz_status_column *hinted[MEANINGS]; /* the same, of those that yield to any other */
    const kz_status_column *chosen, *counted, *unclear;
    kz_status_meaning chosen_says;
    bool overruled; /* by a word that the user calls absent */
} hearing;

static const char *heading_of(const hearing *at, const kz_status_column *column) {
    return kz_heading_at(at->row, column->place);
}

static const char *text_of(const hearing *at, const kz_status_column *column) {
    return kz_text_at(at->row, column->place);
}

static bool parse_amount(const char *text, double *number) {
    char plain[32] = "";
    kz_append(plain, sizeof plain, "%.*s", (int)strcspn(text, "%"), text);
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    return kz_parse_number(plain, number) && *number >= 0;
}

static kz_status_meaning of_amount(double number) {
    return number == 0 ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
}

static kz_status_meaning as_mapped(const hearing *at, const char *text) {
    const kz_records_spec *spec = at->table->spec;
    return kz_words_have(&spec->absent_words, text)    ? KZ_STATUS_ABSENT
           : kz_words_have(&spec->present_words, text) ? KZ_STATUS_PRESENT
                                                       : KZ_STATUS_UNKNOWN;
}

static void say(const kz_status_column **said, kz_status_meaning meaning,
                const kz_status_column *column) {
    said[meaning] = said[meaning] ? said[meaning] : column;
}

static kz_status_meaning read_status(const kz_status_column *column, const char *text) {
    kz_status_word word = kz_status_word_of(text);
    double number;
    if (strcmp(text, "-") == 0)
        return column->has_plus ? KZ_STATUS_ABSENT : KZ_STATUS_UNSURE;
    if (word.meaning == KZ_STATUS_UNKNOWN && column->says != KZ_SAYS_STATUS &&
        parse_amount(text, &number))
        word = (kz_status_word){of_amount(number), KZ_WORD_ANSWER};
    if (column->says == KZ_SAYS_ABSENCE && word.weight == KZ_WORD_ANSWER)
        return word.meaning == KZ_STATUS_PRESENT ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
    return word.meaning;
}

static bool hear_status(hearing *at, const kz_status_column *column, const char *text) {
    kz_status_meaning meaning = as_mapped(at, text);
    at->overruled |= meaning == KZ_STATUS_ABSENT;
    if (meaning == KZ_STATUS_UNKNOWN)
        meaning = read_status(column, text);
    if (meaning == KZ_STATUS_BLANK && column->blank == KZ_BLANK_UNCLEAR)
        at->unclear = column;
    if (meaning == KZ_STATUS_BLANK && column->blank == KZ_BLANK_UNSURE)
        meaning = KZ_STATUS_UNSURE;
    say(at->said, meaning, column);
    if (column->chosen) {
        at->chosen = column;
        at->chosen_says = meaning;
    }
    return meaning != KZ_STATUS_UNKNOWN || (at->table->spec->present && !column->chosen) ||
           kz_record_doubt(
               at->table, at->row,
               "%s = \"%.100s\": this is not known as present or absent. List it under " MAP_WORDS
               ", or choose another column with `columns.present`",
               heading_of(at, column), text);
}

static bool hear_count(hearing *at, const kz_status_column *column, const char *text) {
    double count = NAN;
    kz_status_meaning meaning = KZ_STATUS_UNKNOWN;
    if (!*text)
        return true;
    if (kz_parse_count(text, at->row->decimal_comma, &count))
        meaning = kz_is_among(text, "?|unknown") ? KZ_STATUS_BLANK : of_amount(count);
    else {
        count = NAN;
        meaning = as_mapped(at, text);
    }
    if (meaning == KZ_STATUS_UNKNOWN && isalpha((unsigned char)*text)) {
        kz_status_word word = kz_status_word_of(text);
        /* EDDMapS describes abundance in its own words, and A and F are of the DAFOR scale. */
        bool described = kz_mentions(heading_of(at, column), "abundance") &&
                         (word.meaning == KZ_STATUS_UNKNOWN || kz_is_among(text, "a|f"));
        meaning = described ? KZ_STATUS_BLANK : word.meaning;
    }
    if (meaning == KZ_STATUS_UNKNOWN)
        return kz_refuse(at->table->error,
                         "%s:%ld: %s = \"%.100s\": must be a whole number in plain digits, up to "
                         "4e9, or one like 5+ or 2-5. List a word under " MAP_WORDS
                         ", or ignore the column with columns.count = \"\"",
                         at->row->path, at->row->line, heading_of(at, column), text);
    say(at->said, meaning, column);
    if (isnan(count))
        return true;
    if (at->counted && at->record->count != count)
        return kz_record_doubt(at->table, at->row,
                               "`%s` and `%s` could both be the count, and differ; choose with "
                               "`columns.count` (--column count=NAME)",
                               heading_of(at, at->counted), heading_of(at, column));
    at->counted = column;
    at->record->count = (uint32_t)count;
    return true;
}

/* Darwin Core's other way to count, which yields to `individualCount`. */
static void hear_quantity(hearing *at, const kz_status_column *column, const char *text) {
    double count;
    if (!at->counted && !at->table->spec->count &&
        kz_spells(kz_record_field(at->row, KZ_IN_QUANTITY_TYPE), "individual|individuals") &&
        kz_spells(heading_of(at, column), "organismquantity") &&
        kz_parse_count(text, at->row->decimal_comma, &count) && count > 0)
        at->record->count = (uint32_t)count;
}

static void hear_amount(hearing *at, const kz_status_column *column, const char *text) {
    double number;
    kz_status_word word = kz_status_word_of(text);
    if (as_mapped(at, text) != KZ_STATUS_UNKNOWN)
        word.meaning = as_mapped(at, text);
    else if (parse_amount(text, &number))
        word.meaning = of_amount(number);
    else if (kz_spells(text, "unpopulated"))
        word.meaning = KZ_STATUS_ABSENT;
    else if (word.meaning == KZ_STATUS_UNKNOWN || kz_is_among(text, "a|f"))
        word.meaning = KZ_STATUS_PRESENT;
    bool firm = word.weight == KZ_WORD_PLAIN && word.meaning != KZ_STATUS_PRESENT;
    say(firm ? at->said : at->hinted, word.meaning, column);
}

static bool hear_fate(hearing *at, const kz_status_column *column, const char *text) {
    kz_period when;
    kz_status_word word = kz_status_word_of(text);
    bool yes = word.meaning == KZ_STATUS_PRESENT && word.weight == KZ_WORD_ANSWER;
    if (kz_words_have(&at->table->spec->present_words, heading_of(at, column)))
        return true;
    if (yes || word.meaning == KZ_STATUS_GONE)
        say(at->said, KZ_STATUS_GONE, column);
    else if (kz_parse_date(text, at->table->spec->date_format, &when))
        at->record->gone = kz_shift_year(when, at->table->spec->year_starts).last;
    else if (word.meaning == KZ_STATUS_UNKNOWN)
        return kz_record_doubt(at->table, at->row,
                               "%s = \"%.100s\": must be yes, no or a date such as 2015-04-03; or "
                               "state a `date_format`",
                               heading_of(at, column), text);
    return true;
}

static bool hear_remark(hearing *at, const kz_status_column *column, const char *text) {
    if (!*text || strlen(text) > LONGEST_STATUS)
        return true;
    kz_status_word word = kz_status_word_of(text);
    if (as_mapped(at, text) != KZ_STATUS_UNKNOWN && word.weight != KZ_WORD_ANSWER) {
        at->overruled |= as_mapped(at, text) == KZ_STATUS_ABSENT;
        return true;
    }
    if (word.meaning == KZ_STATUS_PRESENT ||
        (word.meaning == KZ_STATUS_GONE && kz_spells(text, "failed")))
        return true;
    if (word.weight == KZ_WORD_PLAIN)
        say(at->said, word.meaning, column);
    return word.weight != KZ_WORD_LIKELY || at->columns->has_status || at->counted ||
           kz_record_doubt(at->table, at->row,
                           "%s = \"%.100s\": this may be an absence. List it under " MAP_WORDS
                           "; or, if every row is a sighting, set `columns.present` to \"\"",
                           heading_of(at, column), text);
}

static bool says_captive(kz_column_says says, const char *text) {
    if (says == KZ_SAYS_ORIGIN)
        return kz_spells(text, KZ_CAPTIVE_WORDS "|livingspecimen|fossilspecimen|managed");
    kz_status_word word = kz_status_word_of(text);
    kz_status_meaning answer = says == KZ_SAYS_WILD ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
    return word.meaning == KZ_STATUS_CAPTIVE ||
           (word.meaning == answer && word.weight == KZ_WORD_ANSWER);
}

static void hear_origin(hearing *at, const kz_status_column *column, const char *text) {
    /* A filter that has let the row through has asked for it. */
    if (says_captive(column->says, text) &&
        kz_filter_on(at->row, at->table->spec, heading_of(at, column)) < 0)
        say(at->said, KZ_STATUS_CAPTIVE, column);
}

static bool hear(hearing *at, const kz_status_column *column) {
    const char *text = text_of(at, column);
    switch (column->says) {
    case KZ_SAYS_COUNT:
        return hear_count(at, column, text);
    case KZ_SAYS_AMOUNT:
        hear_amount(at, column, text);
        hear_quantity(at, column, text);
        return true;
    case KZ_SAYS_FATE:
        return hear_fate(at, column, text);
    case KZ_SAYS_REMARK:
        return hear_remark(at, column, text);
    case KZ_SAYS_REVIEW:
        if (kz_status_word_of(text).meaning == KZ_STATUS_MISTAKEN &&
            as_mapped(at, text) != KZ_STATUS_PRESENT)
            say(at->said, KZ_STATUS_MISTAKEN, column);
        return true;
    case KZ_SAYS_ORIGIN:
    case KZ_SAYS_CAPTIVE:
    case KZ_SAYS_WILD:
        hear_origin(at, column, text);
        return true;
    default:
        return hear_status(at, column, text);
    }
}

static bool refuse_disagreement(hearing *at, const kz_status_column *present,
                                const kz_status_column *absent) {
    return kz_record_doubt(at->table, at->row,
                           "%s = \"%.100s\" is a presence, but %s = \"%.100s\" an absence. Correct "
                           "the row, or name the column that decides with `columns.present` "
                           "(--column present=NAME)",
                           heading_of(at, present), text_of(at, present), heading_of(at, absent),
                           text_of(at, absent));
}

/* What holds whatever the other columns say, or else unknown. */
static kz_status_meaning overriding(const hearing *at) {
    if (at->said[KZ_STATUS_CAPTIVE] && !at->table->spec->captive)
        return KZ_STATUS_CAPTIVE;
    if (at->said[KZ_STATUS_MISTAKEN])
        return KZ_STATUS_MISTAKEN;
    if (at->said[KZ_STATUS_GONE])
        return KZ_STATUS_GONE;
    if (at->overruled)
        return KZ_STATUS_ABSENT;
    if (!at->chosen || at->chosen_says == KZ_STATUS_BLANK)
        return KZ_STATUS_UNKNOWN;
    if (at->chosen_says == KZ_STATUS_CAPTIVE)
        return KZ_STATUS_PRESENT;
    return at->chosen_says == KZ_STATUS_UNKNOWN ? KZ_STATUS_UNSURE : at->chosen_says;
}

static bool decide(hearing *at, kz_status_meaning *meaning) {
    const kz_status_column *present = at->said[KZ_STATUS_PRESENT];
    const kz_status_column *absent = at->said[KZ_STATUS_ABSENT];
    const kz_status_column *unsure = at->said[KZ_STATUS_UNSURE];
    *meaning = overriding(at);
    if (*meaning != KZ_STATUS_UNKNOWN)
        return true;
    *meaning = KZ_STATUS_PRESENT;
    if (present && absent)
        return refuse_disagreement(at, present, absent);
    /* A count fills in for a blank, but does not make a doubtful record sure. */
    if (!absent && unsure && (!present || (present->says == KZ_SAYS_COUNT && *text_of(at, unsure))))
        *meaning = KZ_STATUS_UNSURE;
    else if (absent || (!present && !at->hinted[KZ_STATUS_PRESENT] && at->hinted[KZ_STATUS_ABSENT]))
        *meaning = KZ_STATUS_ABSENT;
    else if (!present && at->unclear)
        return kz_record_doubt(at->table, at->row,
                               "`%s` says that other rows are presences, and is blank here. List "
                               "\"\" under " MAP_WORDS,
                               heading_of(at, at->unclear));
    return true;
}

bool kz_record_status(kz_record_table *table, const kz_status_columns *columns, const kz_row *row,
                      kz_record *record, kz_status_meaning *meaning) {
    hearing at = {.table = table, .columns = columns, .row = row, .record = record};
    for (size_t i = 0; i < columns->count; i++)
        if (!hear(&at, &columns->columns[i]))
            return false;
    if (!decide(&at, meaning))
        return false;
    record->present = *meaning == KZ_STATUS_PRESENT;
    record->count = record->present ? record->count : 0;
    return true;
}
