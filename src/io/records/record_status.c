#include "io/records/record_status.h"

#include "base/units.h"
#include "io/records/row_counts.h"
#include "io/records/unexplained_columns.h"

#include <string.h>

enum { LONGEST_STATUS = 60 };

static kz_status_meaning parse_status(const kz_status_column *column, const char *text) {
    kz_status_word word = kz_status_word_of(text);
    double number;
    if (strcmp(text, "-") == 0)
        return column->has_plus ? KZ_STATUS_ABSENT : KZ_STATUS_UNSURE;
    if (word.meaning == KZ_STATUS_UNKNOWN && column->role != KZ_COLUMN_STATUS &&
        kz_parse_amount(text, &number))
        word = (kz_status_word){kz_status_of_amount(number), KZ_WORD_ANSWER};
    if (column->role == KZ_COLUMN_ABSENCE && word.specificity == KZ_WORD_ANSWER)
        return word.meaning == KZ_STATUS_PRESENT ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
    return word.meaning;
}

static bool read_status(kz_row_status *at, const kz_status_column *column, const char *text) {
    kz_status_meaning meaning = kz_user_status_of(at->table->spec, text);
    at->overruled |= meaning == KZ_STATUS_ABSENT;
    /* An eradication that failed has left the species where it was. */
    if (meaning == KZ_STATUS_UNKNOWN &&
        kz_spells(text, "failed|unsuccessful|ongoing|inprogress|success|successful") &&
        kz_mentions(kz_heading_of(at, column), "eradication"))
        meaning = kz_spells(text, "success|successful") ? KZ_STATUS_GONE : KZ_STATUS_PRESENT;
    if (meaning == KZ_STATUS_UNKNOWN)
        meaning = parse_status(column, text);
    if (meaning == KZ_STATUS_BLANK && column->blank == KZ_BLANK_UNCLEAR)
        at->unclear = column;
    if (meaning == KZ_STATUS_BLANK && column->blank == KZ_BLANK_UNSURE)
        meaning = KZ_STATUS_UNSURE;
    kz_keep_first(at->stated_by, meaning, column);
    at->explicit_presence |= meaning == KZ_STATUS_PRESENT && !column->weak;
    if (column->chosen) {
        at->chosen = column;
        at->chosen_meaning = meaning;
    }
    return meaning != KZ_STATUS_UNKNOWN || (at->table->spec->present && !column->chosen) ||
           kz_refuse_doubtful_row(
               at->table, at->row,
               "%s = \"%.100s\": this is not known as present or absent. List it under "
               "`present`, `absent` or `eradicated` (--present, --absent, "
               "--eradicated), or choose another column with `columns.present` (--column "
               "present=NAME)",
               kz_heading_of(at, column), text);
}

static void read_amount(kz_row_status *at, const kz_status_column *column, const char *text) {
    double number;
    kz_status_word word = kz_status_word_of(text);
    if (kz_user_status_of(at->table->spec, text) != KZ_STATUS_UNKNOWN)
        word.meaning = kz_user_status_of(at->table->spec, text);
    else if (kz_parse_amount(text, &number))
        word.meaning = kz_status_of_amount(number);
    else if (kz_spells(text, "unpopulated"))
        word.meaning = KZ_STATUS_ABSENT;
    else if (word.meaning == KZ_STATUS_UNKNOWN &&
             (kz_may_mean_absence(text) || strcmp(text, "-") == 0))
        at->doubtful = column;
    else if (word.meaning == KZ_STATUS_UNKNOWN || kz_is_among(text, "a|f"))
        word.meaning = KZ_STATUS_PRESENT;
    bool explicit_presence = word.meaning == KZ_STATUS_GONE || (word.specificity == KZ_WORD_PLAIN &&
                                                                word.meaning != KZ_STATUS_PRESENT);
    kz_keep_first(explicit_presence ? at->stated_by : at->implied_by, word.meaning, column);
}

/* An instrument writes "Undetermined" or "No Ct" where nothing amplified. */
static void read_assay(kz_row_status *at, const kz_status_column *column, const char *text) {
    double number;
    kz_status_meaning meaning = kz_user_status_of(at->table->spec, text);
    if (meaning == KZ_STATUS_UNKNOWN)
        meaning = kz_parse_amount(text, &number) ? kz_status_of_amount(number)
                                                 : kz_status_word_of(text).meaning;
    if (meaning == KZ_STATUS_UNSURE && kz_spells(text, "undetermined"))
        meaning = KZ_STATUS_ABSENT;
    if (meaning != KZ_STATUS_PRESENT && meaning != KZ_STATUS_ABSENT)
        at->doubtful = column;
    kz_keep_first(at->implied_by, meaning, column);
}

static bool is_listed(const kz_words *words, const char *heading) {
    kz_phrase name = kz_phrase_of(heading);
    for (int i = 0; i < name.count; i++)
        if (kz_is_among(name.words[i], KZ_REMOVAL_WORDS) && kz_words_have(words, name.words[i]))
            return true;
    return kz_words_have(words, heading);
}

/* One nest may be destroyed and others left, and an eradication may only have begun. */
static bool refuse_unclear_eradication(kz_row_status *at, const kz_status_column *column,
                                       const char *word) {
    return kz_refuse_doubtful_row(
        at->table, at->row,
        "%s = \"%.100s\": this may mean that the species is gone from there. If so, "
        "list \"%.100s\" under `eradicated` (--eradicated); if not, under `present` (--present)",
        kz_heading_of(at, column), kz_text_of(at, column), word);
}

static bool read_eradication(kz_row_status *at, const kz_status_column *column, const char *text) {
    kz_period when;
    kz_status_word word = kz_status_word_of(text);
    bool yes = word.meaning == KZ_STATUS_PRESENT && word.specificity == KZ_WORD_ANSWER;
    const char *heading = kz_heading_of(at, column);
    if (!*text || is_listed(&at->table->spec->present_words, heading))
        return true;
    bool unclear =
        kz_mentions(heading, "destroyed|destruction") || (yes && kz_spells(heading, "eradication"));
    if (unclear && word.meaning != KZ_STATUS_ABSENT &&
        !is_listed(&at->table->spec->eradicated_words, heading))
        return refuse_unclear_eradication(at, column, heading);
    if (yes || word.meaning == KZ_STATUS_GONE ||
        kz_user_status_of(at->table->spec, text) == KZ_STATUS_GONE)
        kz_keep_first(at->stated_by, KZ_STATUS_GONE, column);
    else if (kz_parse_date(text, at->table->spec->date_format, &when))
        at->record->gone = kz_shift_year(when, at->table->spec->year_starts).last;
    else if (word.meaning == KZ_STATUS_UNKNOWN)
        return kz_refuse_doubtful_row(
            at->table, at->row,
            "%s = \"%.100s\": must be yes, no or a date such as 2015-04-03; or "
            "state a `date_format` (--date-format)",
            kz_heading_of(at, column), text);
    return true;
}

/* ArcGIS writes a KML's attributes as a table, and others as lines such as "Found: no<br>". */
static bool lists_attributes(const char *text) {
    if (strstr(text, "<td") || strstr(text, "<TD"))
        return true;
    if (!strstr(text, "<br") && !strstr(text, "<BR"))
        return false;
    for (const char *colon = strpbrk(text, ":="); colon; colon = strpbrk(colon + 1, ":=")) {
        const char *start = colon + 1 + strspn(colon + 1, " ");
        if (strncmp(start, "</b>", strlen("</b>")) == 0)
            start += strlen("</b>") + strspn(start + strlen("</b>"), " ");
        char value[LONGEST_STATUS] = "";
        kz_append(value, sizeof value, "%.*s", (int)strcspn(start, "<"), start);
        kz_status_meaning meaning = kz_status_word_of(value).meaning;
        if (meaning == KZ_STATUS_ABSENT || meaning == KZ_STATUS_GONE || kz_may_mean_absence(value))
            return true;
    }
    return false;
}

static bool read_remark(kz_row_status *at, const kz_status_column *column, const char *text) {
    bool known = at->columns->has_status || at->columns->status_is_known;
    if (!known && lists_attributes(text))
        return kz_refuse_doubtful_row(
            at->table, at->row,
            "`%s` holds attributes as HTML, where kudzu cannot read a status. "
            "Export the points with their columns, as CSV or a GeoPackage; or, "
            "if every row is a sighting, set `columns.present` to \"\"",
            kz_heading_of(at, column));
    if (kz_user_status_of(at->table->spec, text) == KZ_STATUS_GONE) {
        kz_keep_first(at->stated_by, KZ_STATUS_GONE, column);
        return true;
    }
    if (!*text || strlen(text) > LONGEST_STATUS)
        return true;
    kz_status_word word = kz_status_word_of(text);
    if (kz_user_status_of(at->table->spec, text) != KZ_STATUS_UNKNOWN &&
        word.specificity != KZ_WORD_ANSWER) {
        at->overruled |= kz_user_status_of(at->table->spec, text) == KZ_STATUS_ABSENT;
        return true;
    }
    if (kz_spells(text, KZ_DESTROYED) && !at->row->headings[KZ_IN_DOWNLOAD])
        return refuse_unclear_eradication(at, column, text);
    if (word.meaning == KZ_STATUS_PRESENT ||
        (word.meaning == KZ_STATUS_GONE && kz_spells(text, "failed")))
        return true;
    if (word.specificity == KZ_WORD_PLAIN)
        kz_keep_first(at->stated_by, word.meaning, column);
    return word.specificity != KZ_WORD_LIKELY || known || at->counted ||
           kz_refuse_doubtful_row(
               at->table, at->row,
               "%s = \"%.100s\": this may be an absence. List it under " KZ_STATUS_KEYS
               "; or, if every row is a sighting, set `columns.present` to \"\"",
               kz_heading_of(at, column), text);
}

static bool means_captive(kz_column_role role, const char *text) {
    if (role == KZ_COLUMN_ORIGIN)
        return kz_means_captive(text);
    kz_status_word word = kz_status_word_of(text);
    kz_status_meaning answer = role == KZ_COLUMN_WILD ? KZ_STATUS_ABSENT : KZ_STATUS_PRESENT;
    return kz_means_captive(text) || (word.meaning == answer && word.specificity == KZ_WORD_ANSWER);
}

static void read_origin(kz_row_status *at, const kz_status_column *column, const char *text) {
    /* A filter that has let the row through has asked for it. */
    bool category =
        kz_is_among(text, "b1|b2") && kz_mentions(kz_heading_of(at, column), "establishment");
    if ((category || means_captive(column->role, text)) &&
        kz_filter_on(at->row, at->table->spec, kz_heading_of(at, column)) < 0)
        kz_keep_first(at->stated_by, KZ_STATUS_CAPTIVE, column);
}

static bool read_column(kz_row_status *at, const kz_status_column *column) {
    const char *text = kz_text_of(at, column);
    switch (column->role) {
    case KZ_COLUMN_COUNT:
    case KZ_COLUMN_PARTIAL_COUNT:
    case KZ_COLUMN_POSSIBLE_COUNT:
    case KZ_COLUMN_UNEXPLAINED:
        return true;
    case KZ_COLUMN_ASSAY:
        read_assay(at, column, text);
        return true;
    case KZ_COLUMN_AMOUNT:
        read_amount(at, column, text);
        return true;
    case KZ_COLUMN_ERADICATION:
        return read_eradication(at, column, text);
    case KZ_COLUMN_REMARK:
        return read_remark(at, column, text);
    case KZ_COLUMN_REVIEW:
        if (kz_status_word_of(text).meaning == KZ_STATUS_REJECTED &&
            kz_user_status_of(at->table->spec, text) != KZ_STATUS_PRESENT)
            kz_keep_first(at->stated_by, KZ_STATUS_REJECTED, column);
        return true;
    case KZ_COLUMN_ORIGIN:
    case KZ_COLUMN_CAPTIVE:
    case KZ_COLUMN_WILD:
        read_origin(at, column, text);
        return true;
    default:
        return read_status(at, column, text);
    }
}

static bool refuse_disagreement(kz_row_status *at, const kz_status_column *present,
                                const kz_status_column *absent) {
    bool parts = present->role == KZ_COLUMN_PARTIAL_COUNT && kz_states_count(absent->role);
    return kz_refuse_doubtful_row(
        at->table, at->row,
        "%s = \"%.100s\" is a presence, but %s = \"%.100s\" an absence. %s, "
        "or name the column that decides with `columns.present` "
        "(--column present=NAME)",
        kz_heading_of(at, present), kz_text_of(at, present), kz_heading_of(at, absent),
        kz_text_of(at, absent),
        parts ? "List both under `columns.count` to add them up" : "Correct the row");
}

/* A presence that no column states explicitly must not be contradicted by any. */
static bool check_presumed(kz_row_status *at) {
    const kz_status_column *present = at->stated_by[KZ_STATUS_PRESENT];
    const kz_status_column *some = at->implied_by[KZ_STATUS_PRESENT];
    const kz_status_column *none = at->implied_by[KZ_STATUS_ABSENT];
    double number;
    if (at->explicit_presence || at->columns->status_is_known)
        return true;
    if (none && present && !some)
        return refuse_disagreement(at, present, none);
    if (none && some && none->role != KZ_COLUMN_PARTIAL_COUNT &&
        kz_parse_amount(kz_text_of(at, none), &number) &&
        kz_parse_amount(kz_text_of(at, some), &number))
        return refuse_disagreement(at, some, none);
    if (at->doubtful && !some)
        return kz_refuse_doubtful_row(
            at->table, at->row,
            "%s = \"%.100s\": this may be an absence. List it under " KZ_STATUS_KEYS,
            kz_heading_of(at, at->doubtful), kz_text_of(at, at->doubtful));
    return kz_unexplained_columns_check(at->columns, at->table, at->row);
}

/* What holds whatever the other columns say, or else unknown. */
static kz_status_meaning overriding(const kz_row_status *at) {
    if (at->stated_by[KZ_STATUS_CAPTIVE] && !at->table->spec->captive)
        return KZ_STATUS_CAPTIVE;
    if (at->stated_by[KZ_STATUS_REJECTED])
        return KZ_STATUS_REJECTED;
    if (at->stated_by[KZ_STATUS_GONE])
        return KZ_STATUS_GONE;
    if (at->overruled)
        return KZ_STATUS_ABSENT;
    if (!at->chosen || at->chosen_meaning == KZ_STATUS_BLANK)
        return KZ_STATUS_UNKNOWN;
    if (at->chosen_meaning == KZ_STATUS_CAPTIVE)
        return KZ_STATUS_PRESENT;
    return at->chosen_meaning == KZ_STATUS_UNKNOWN ? KZ_STATUS_UNSURE : at->chosen_meaning;
}

static bool decide(kz_row_status *at, kz_status_meaning *meaning) {
    const kz_status_column *present = at->stated_by[KZ_STATUS_PRESENT];
    const kz_status_column *absent = at->stated_by[KZ_STATUS_ABSENT];
    const kz_status_column *unsure = at->stated_by[KZ_STATUS_UNSURE];
    *meaning = overriding(at);
    if (*meaning != KZ_STATUS_UNKNOWN)
        return true;
    *meaning = KZ_STATUS_PRESENT;
    if (present && absent)
        return refuse_disagreement(at, present, absent);
    /* A count fills in for a blank, but does not make a doubtful record sure. */
    if (!absent && unsure &&
        (!present || (kz_states_count(present->role) && *kz_text_of(at, unsure))))
        *meaning = KZ_STATUS_UNSURE;
    else if (absent ||
             (!present && !at->implied_by[KZ_STATUS_PRESENT] && at->implied_by[KZ_STATUS_ABSENT]))
        *meaning = KZ_STATUS_ABSENT;
    else if (!present && at->unclear)
        return kz_refuse_doubtful_row(
            at->table, at->row,
            "`%s` says that other rows are presences, and is blank here. List "
            "\"\" under " KZ_STATUS_KEYS,
            kz_heading_of(at, at->unclear));
    return *meaning != KZ_STATUS_PRESENT || check_presumed(at);
}

bool kz_record_status(kz_record_table *table, const kz_status_columns *columns, const kz_row *row,
                      kz_record *record, kz_status_meaning *meaning) {
    kz_row_status at = {.table = table, .columns = columns, .row = row, .record = record};
    if (!kz_row_read_counts(&at))
        return false;
    for (size_t i = 0; i < columns->count; i++)
        if (!read_column(&at, &columns->columns[i]))
            return false;
    if (!decide(&at, meaning))
        return false;
    record->present = *meaning == KZ_STATUS_PRESENT;
    record->count = record->present ? record->count : 0;
    return true;
}

bool kz_states_eradication(const kz_records_spec *spec, const kz_row *row,
                           const kz_status_column *column) {
    const char *text = kz_text_at(row, column->place);
    kz_status_meaning meaning = kz_user_status_of(spec, text);
    if (meaning == KZ_STATUS_UNKNOWN)
        meaning = kz_status_word_of(text).meaning;
    if (column->role == KZ_COLUMN_ERADICATION)
        return meaning == KZ_STATUS_PRESENT || meaning == KZ_STATUS_GONE;
    return kz_states_status(column->role) && meaning == KZ_STATUS_GONE &&
           !(kz_spells(text, "failed") &&
             kz_mentions(kz_heading_at(row, column->place), "eradication"));
}
