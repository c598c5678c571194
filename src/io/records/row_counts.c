#include "io/records/row_counts.h"

#include "io/records/record_count.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    kz_status_meaning meaning;
    double count; /* NaN if none is stated */
} count_field;

static bool parse_count(const kz_row_status *at, const char *text, double *count) {
    bool comma = at->row->decimal_comma || strchr(kz_record_field(at->row, KZ_IN_LON), ',');
    return kz_parse_count(text, comma, count);
}

static count_field parse_count_field(const kz_row_status *at, const kz_status_column *column) {
    const char *text = kz_text_of(at, column);
    double count;
    if (!*text)
        return (count_field){KZ_STATUS_BLANK, NAN};
    if (parse_count(at, text, &count))
        return (count_field){
            kz_is_among(text, "?|unknown") ? KZ_STATUS_BLANK : kz_status_of_amount(count), count};
    kz_status_meaning meaning = kz_user_status_of(at->table->spec, text);
    if (meaning != KZ_STATUS_UNKNOWN || !isalpha((unsigned char)*text))
        return (count_field){meaning, NAN};
    meaning = kz_status_word_of(text).meaning;
    /* EDDMapS describes abundance in its own words, and A and F are of the DAFOR scale. */
    bool described = kz_mentions(kz_heading_of(at, column), "abundance") &&
                     (meaning == KZ_STATUS_UNKNOWN || kz_is_among(text, "a|f"));
    return (count_field){described ? KZ_STATUS_BLANK : meaning, NAN};
}

static bool refuse_text(const kz_row_status *at, const kz_status_column *column) {
    return kz_refuse(at->table->error,
                     "%s:%ld: %s = \"%.100s\": must be a whole number in plain digits, up to "
                     "4e9, or one like 5+ or 2-5. List a word under " KZ_STATUS_KEYS
                     ", or take no counts from the table with columns.count = \"\"",
                     at->row->path, at->row->line, kz_heading_of(at, column),
                     kz_text_of(at, column));
}

static bool take_count(kz_row_status *at, const kz_status_column *column, double count) {
    if (isnan(count))
        return true;
    if (at->counted && at->record->count != count)
        return kz_refuse_doubtful_row(
            at->table, at->row,
            "`%s` and `%s` could both be the count, and differ; choose with "
            "`columns.count` (--column count=NAME), or list both there to add them up",
            kz_heading_of(at, at->counted), kz_heading_of(at, column));
    at->counted = column;
    at->record->count = (uint32_t)fmin(count, UINT32_MAX);
    return true;
}

static void note_status(kz_row_status *at, const kz_status_column *column,
                        kz_status_meaning meaning) {
    kz_keep_first(at->stated_by, meaning, column);
    at->explicit_presence |= meaning == KZ_STATUS_PRESENT && !column->weak;
}

static bool read_total(kz_row_status *at, const kz_status_column *column) {
    count_field read = parse_count_field(at, column);
    if (read.meaning == KZ_STATUS_UNKNOWN)
        return refuse_text(at, column);
    note_status(at, column, read.meaning);
    return take_count(at, column, read.count);
}

/* A stage's 0 is an absence only if no other stage was seen, and no whole count stated. */
static bool read_parts(kz_row_status *at) {
    const kz_status_column *stated_by[KZ_MEANINGS] = {0};
    const kz_status_column *first = NULL;
    double sums[KZ_ADDS_NOTHING] = {0};
    for (size_t i = 0; i < at->columns->count; i++) {
        const kz_status_column *column = &at->columns->columns[i];
        if (column->role != KZ_COLUMN_PARTIAL_COUNT)
            continue;
        count_field read = parse_count_field(at, column);
        bool adds = column->adds != KZ_ADDS_NOTHING;
        if (read.meaning == KZ_STATUS_UNKNOWN && adds)
            return refuse_text(at, column);
        if (read.meaning == KZ_STATUS_UNKNOWN)
            at->doubtful = column;
        kz_keep_first(adds || read.meaning == KZ_STATUS_PRESENT ? stated_by : at->implied_by,
                      read.meaning, column);
        if (adds && read.count > 0) {
            sums[column->adds] += read.count;
            first = first ? first : column;
        }
    }
    if (stated_by[KZ_STATUS_PRESENT])
        note_status(at, stated_by[KZ_STATUS_PRESENT], KZ_STATUS_PRESENT);
    for (int meaning = KZ_STATUS_ABSENT; meaning < KZ_MEANINGS; meaning++)
        if (stated_by[meaning] && !stated_by[KZ_STATUS_PRESENT] && !at->explicit_presence &&
            !at->counted)
            note_status(at, stated_by[meaning], (kz_status_meaning)meaning);
    return !first || at->counted ||
           take_count(at, first, sums[KZ_ADDS_UP] + fmax(sums[KZ_ADDS_ADULTS], sums[KZ_ADDS_SEX]));
}

static bool read_number(kz_row_status *at, const kz_status_column *column) {
    const char *chosen = at->table->spec->present;
    count_field read = parse_count_field(at, column);
    if (read.meaning == KZ_STATUS_UNKNOWN || read.meaning == KZ_STATUS_UNSURE)
        at->doubtful = column;
    if (!chosen || *chosen)
        kz_keep_first(at->implied_by, read.meaning, column);
    at->explicit_presence |= read.meaning == KZ_STATUS_PRESENT && !column->weak;
    /* Of two such numbers, one that does not name what it counts takes precedence. */
    if (at->counted &&
        (at->counted->role != KZ_COLUMN_POSSIBLE_COUNT || column->weak > at->counted->weak))
        return true;
    if (at->counted && at->counted->weak > column->weak && !isnan(read.count))
        at->counted = NULL;
    return take_count(at, column, read.count);
}

/* Darwin Core's other way to count, used where there is no `individualCount`. */
static void read_quantity(kz_row_status *at, const kz_status_column *column) {
    double count;
    if (!at->counted && at->table->spec->counts.count == 0 &&
        kz_spells(kz_record_field(at->row, KZ_IN_QUANTITY_TYPE), "individual|individuals") &&
        kz_spells(kz_heading_of(at, column), "organismquantity") &&
        parse_count(at, kz_text_of(at, column), &count) && count > 0)
        at->record->count = (uint32_t)count;
}

bool kz_row_read_counts(kz_row_status *at) {
    const kz_status_column *columns = at->columns->columns;
    const kz_status_column *end = columns + at->columns->count;
    for (const kz_status_column *column = columns; column < end; column++)
        if (column->role == KZ_COLUMN_COUNT && !read_total(at, column))
            return false;
    if (!read_parts(at))
        return false;
    for (const kz_status_column *column = columns; column < end; column++) {
        if (column->role == KZ_COLUMN_POSSIBLE_COUNT && !read_number(at, column))
            return false;
        if (column->role == KZ_COLUMN_AMOUNT)
            read_quantity(at, column);
        if (column->chosen && column->named) {
            at->chosen = column;
            at->chosen_meaning = parse_count_field(at, column).meaning;
        }
    }
    return true;
}
