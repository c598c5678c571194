#include "io/records/unexplained_columns.h"

#include "io/records/heading_words.h"

#include <string.h>

/* Headings of proper names, which may start with "No". */
#define NAMES                                                                                      \
    "name|locality|location|place|address|street|town|city|county|lake|river|owner|recorder|"      \
    "reporter"
/* Labels whose words may be the outcome of a visit. */
#define KINDS "type|trap|visit|state|code"

/* `Moths per day` and `Moths/day` are about moths. */
static kz_phrase subject_of(const char *heading) {
    char subject[KZ_BARE_NAME] = "";
    const char *slash = strchr(heading, '/');
    kz_append(subject, sizeof subject, "%.*s",
              (int)(slash && slash - heading > 2 ? (size_t)(slash - heading) : strlen(heading)),
              heading);
    kz_phrase name = kz_phrase_of(subject);
    for (int i = 1; i < name.count; i++)
        if (kz_is_among(name.words[i], "per"))
            name.count = i;
    return name;
}

static bool is_unexplained(const kz_status_columns *found, const kz_record_table *table,
                           const kz_row *row, size_t place) {
    const char *heading = kz_heading_at(row, place);
    kz_phrase name = subject_of(heading);
    return !found->columns[place].role && !kz_is_asked_for(row, place, KZ_IN_FILTERS) &&
           kz_filter_on(row, table->spec, heading) < 0 &&
           !kz_phrase_count(&name, OTHER_THINGS "|" CIRCUMSTANCES) &&
           !kz_holds_row_numbers(&table->summary, place);
}

static bool is_label_or_measure(const char *heading) {
    kz_phrase name = subject_of(heading);
    return kz_phrase_count(&name, LABELS) == name.count || kz_spells(heading, "ns") ||
           kz_phrase_count(&name, MEASURES "|minutes|hours|days|nights|seconds|satellites");
}

static bool is_no(const char *text) {
    kz_status_word word = kz_status_word_of(text);
    return word.specificity == KZ_WORD_ANSWER && word.meaning == KZ_STATUS_ABSENT;
}

static bool has_value(const kz_column_summary *column, const char *values) {
    for (int i = 0; i < column->count; i++)
        if (kz_is_among(column->values[i], values))
            return true;
    return false;
}

static bool holds_zero_among_words(const kz_column_summary *column) {
    for (int i = 0; i < column->count; i++)
        if (strpbrk(column->values[i], "123456789") &&
            column->values[i][strspn(column->values[i], "0123456789.")])
            return false;
    return has_value(column, "0|0.0");
}

/* A lone letter is a no beside its yes, or with no other letter: not in N, E, S and W. */
static bool holds_no(const kz_column_summary *column) {
    int letters = 0;
    bool no = false;
    for (int i = 0; i < column->count; i++) {
        const char *value = column->values[i];
        if (is_no(value) && value[1] && *value != '0')
            return true;
        no |= is_no(value);
        letters +=
            kz_status_word_of(value).meaning == KZ_STATUS_UNKNOWN && !kz_is_among(value, "-|u");
    }
    return (has_value(column, "+") && has_value(column, "-")) ||
           (no && (letters == 0 || (has_value(column, "y") && has_value(column, "n")) ||
                   (letters <= 2 && has_value(column, "p|t"))));
}

/* "Not diseased" beside "Diseased" */
static bool negates_another(const kz_column_summary *column, const char *text) {
    static const char *const PREFIXES[] = {"not", "non", "un", "nicht", "niet"};
    char bare[KZ_BARE_NAME];
    kz_bare_name(text, bare);
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++) {
        size_t length = strlen(PREFIXES[i]);
        if (strncmp(bare, PREFIXES[i], length) != 0 || strlen(bare) < length + 3 ||
            kz_is_among(bare + length, "native|indigenous") ||
            kz_status_word_of(text).meaning == KZ_STATUS_UNSURE)
            continue;
        for (int j = 0; j < column->count; j++)
            if (kz_spells(column->values[j], bare + length))
                return true;
    }
    return false;
}

static bool may_hold_absence(const kz_column_summary *column) {
    for (int i = 0; i < column->count; i++)
        if (kz_may_mean_absence(column->values[i]) || negates_another(column, column->values[i]))
            return true;
    return false;
}

void kz_unexplained_columns_find(kz_status_columns *found, const kz_record_table *table,
                                 const kz_row *row) {
    int numeric = 0;
    for (size_t place = 0; place < table->summary.count; place++)
        numeric += is_unexplained(found, table, row, place) &&
                   !is_label_or_measure(kz_heading_at(row, place)) &&
                   kz_holds_amounts(&table->summary.columns[place]);
    for (size_t place = 0; place < table->summary.count; place++) {
        const kz_column_summary *values = &table->summary.columns[place];
        const char *heading = kz_heading_at(row, place);
        kz_status_column *column = &found->columns[place];
        if (!column->role && kz_mentions(heading, SAMPLES) &&
            has_value(values, "healthy|asymptomatic|symptomless") &&
            kz_filter_on(row, table->spec, heading) < 0)
            *column = (kz_status_column){
                .place = place, .role = KZ_COLUMN_UNEXPLAINED, .word_may_be_absence = true};
        if (!is_unexplained(found, table, row, place))
            continue;
        bool label = is_label_or_measure(heading);
        column->no_may_be_absence = !label && holds_no(values);
        /* Several columns of fractions describe the place. */
        column->zero_may_be_absence =
            !label && (kz_holds_amounts(values) || holds_zero_among_words(values)) &&
            (numeric == 1 || !kz_holds_fractions(values) || kz_mentions(heading, "per") ||
             strchr(heading, '/'));
        column->word_may_be_absence = (!label || kz_mentions(heading, KINDS)) &&
                                      !kz_mentions(heading, NAMES) && may_hold_absence(values);
        if (column->no_may_be_absence || column->zero_may_be_absence || column->word_may_be_absence)
            column->role = KZ_COLUMN_UNEXPLAINED;
    }
}

static bool may_be_absence(const kz_status_column *column, const kz_column_summary *values,
                           const char *text) {
    double number;
    if (column->zero_may_be_absence && kz_parse_amount(text, &number))
        return number == 0;
    if (column->zero_may_be_absence &&
        (*text == '<' || kz_is_among(text, "-|nd|n.d.|undetermined") || kz_may_mean_absence(text)))
        return true;
    return (column->no_may_be_absence && (is_no(text) || strcmp(text, "-") == 0)) ||
           (column->word_may_be_absence &&
            (kz_may_mean_absence(text) || negates_another(values, text)));
}

bool kz_unexplained_columns_check(const kz_status_columns *columns, kz_record_table *table,
                                  const kz_row *row) {
    for (size_t i = 0; i < columns->count; i++) {
        const kz_status_column *column = &columns->columns[i];
        if (column->role != KZ_COLUMN_UNEXPLAINED)
            continue;
        const kz_column_summary *values = &table->summary.columns[column->place];
        const char *text = kz_text_at(row, column->place);
        if (!*text || !may_be_absence(column, values, text) ||
            kz_words_have(&table->spec->present_words, text))
            continue;
        bool counts = column->zero_may_be_absence && !kz_holds_fractions(values);
        return kz_refuse_doubtful_row(
            table, row,
            "%s = \"%.100s\", and the column may tell presence from absence. If it %s with "
            "`columns.present` (--column present=NAME); if every row is a sighting, set that to "
            "\"\"",
            kz_heading_at(row, column->place), text,
            counts ? "counts the species, name it with `columns.count` (--column count=NAME), "
                     "where several add up; if it is a status,"
                   : "does, name it");
    }
    return true;
}
