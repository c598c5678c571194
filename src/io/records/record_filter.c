#include "io/records/record_filter.h"

#include "base/misspelling.h"
#include "base/units.h"
#include "io/records/record_count.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool same_value(const char *text, const char *wanted) {
    double a;
    double b;
    return strcasecmp(text, wanted) == 0 ||
           (kz_parse_number(wanted, &b) && kz_parse_number(text, &a) && a == b);
}

static bool is_within(const kz_filter *filter, double number) {
    return isnan(number) ? filter->blank : number >= filter->min && number <= filter->max;
}

/* A column of counts may say "2+" or "many". */
static bool read_number(const kz_row *row, int column, double *number, kz_error *error) {
    bool counts = row->headings[column] == row->headings[KZ_IN_COUNT];
    kz_error date_error;
    if (kz_row_number(row, column, number, &date_error) ||
        (counts && kz_parse_count(row->fields[column], row->decimal_comma, number)))
        return true;
    *error = date_error;
    return false;
}

void kz_filters_tally(kz_filter_tally *tally, const kz_records_spec *spec, const kz_row *row) {
    for (int i = 0; i < spec->filter_count; i++) {
        const kz_filter *filter = &spec->filters[i];
        double number;
        kz_error later; /* what is no number is refused in the second pass */
        if (filter->bounded)
            tally->passes[i] +=
                !read_number(row, KZ_IN_FILTERS + i, &number, &later) || is_within(filter, number);
        for (int j = 0; j < filter->value_count; j++)
            if (same_value(kz_record_field(row, KZ_IN_FILTERS + i), filter->values[j])) {
                tally->met[i][j] = true;
                tally->passes[i]++;
            }
    }
}

static const char *advise(const kz_record_table *table, const kz_row *row, const char *heading,
                          kz_suggestion *guess) {
    for (size_t place = 0; place < table->summary.count; place++) {
        const kz_column_summary *column = &table->summary.columns[place];
        if (strcmp(kz_heading_at(row, place), heading) == 0)
            for (int i = 0; i < column->count; i++)
                kz_suggestion_offer(guess, column->values[i]);
    }
    return kz_suggestion_advice(guess);
}

bool kz_filters_check(const kz_filter_tally *tally, kz_record_table *table, const kz_row *row) {
    for (int i = 0; i < table->spec->filter_count && table->summary.count > 0; i++) {
        const kz_filter *filter = &table->spec->filters[i];
        const char *heading = row->headings[KZ_IN_FILTERS + i];
        if (tally->passes[i] == 0 && filter->bounded)
            return kz_refuse_doubtful(table->notes, table->error,
                                      "%s: no row has a `%s` from %g to %g; widen the `filter`",
                                      row->path, filter->column, filter->min, filter->max);
        if (tally->passes[i] == 0) {
            kz_suggestion guess = {.typed = filter->values[0]};
            return kz_refuse_doubtful(
                table->notes, table->error,
                "%s: no row has \"%s\" as its `%s`, so the `filter` keeps nothing; %s", row->path,
                filter->values[0], filter->column,
                strpbrk(guess.typed, "<>") ? "write bounds as { min = 1; max = 1000; }"
                                           : advise(table, row, heading ? heading : "", &guess));
        }
        for (int j = 0; j < filter->value_count; j++)
            if (!tally->met[i][j])
                kz_note(table->notes, KZ_NOTE, "%s: no row has \"%s\" as its `%s`", row->path,
                        filter->values[j], filter->column);
    }
    return true;
}

/* A wanted value that no row has is the likelier to be misspelt, so its test is looser. */
static bool is_misspelling(const char *wanted, bool met, const char *text) {
    char bare[KZ_BARE_NAME];
    if (met)
        return kz_is_misspelling_of(text, wanted);
    return !strpbrk(wanted, "0123456789") && strlen(kz_bare_name(wanted, bare)) >= 3 &&
           kz_nearly_spells(wanted, text);
}

static bool match_values(const kz_filter_tally *tally, kz_record_table *table, const kz_row *row,
                         int index, bool *passes) {
    const kz_filter *filter = &table->spec->filters[index];
    const char *text = kz_record_field(row, KZ_IN_FILTERS + index);
    for (int j = 0; j < filter->value_count; j++)
        if (same_value(text, filter->values[j]))
            return true;
    *passes = false;
    for (int j = 0; j < filter->value_count && table->summary.count > 0; j++)
        if (is_misspelling(filter->values[j], tally->met[index][j], text) &&
            !kz_words_have(&table->spec->distinct, text))
            return kz_refuse_doubtful_row(
                table, row,
                "%s = \"%.100s\", which the `filter` nearly spells as \"%s\"; "
                "%s",
                filter->column, text, filter->values[j],
                tally->met[index][j]
                    ? "list both or, if it is something else, list it under `distinct` (--distinct)"
                    : "no row has that, so correct it or take it out");
    return true;
}

bool kz_filters_match(const kz_filter_tally *tally, kz_record_table *table, const kz_row *row,
                      bool *passes) {
    *passes = true;
    for (int i = 0; i < table->spec->filter_count; i++) {
        const kz_filter *filter = &table->spec->filters[i];
        double number = NAN;
        if (filter->bounded ? !read_number(row, KZ_IN_FILTERS + i, &number, table->error)
                            : !match_values(tally, table, row, i, passes))
            return false;
        *passes &= !filter->bounded || is_within(filter, number);
    }
    return true;
}
