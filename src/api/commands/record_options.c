#include "api/commands/record_options.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static bool read_date(const kz_call *call, const char *option, bool *given, kz_period *period,
                      kz_error *error) {
    const char *text = kz_call_text(call, option);
    *given = text;
    return !text || kz_parse_date(text, NULL, period) ||
           kz_refuse(error, "--%s is \"%s\", but must be a date such as 2020-12-31", option, text);
}

static bool read_column(kz_records_spec *records, const char *text, kz_error *error) {
    static const char *const roles[] = {
        "lon=", "lat=", "date=", "present=", "species=", "uncertainty="};
    const char **names[] = {&records->lon,
                            &records->lat,
                            &records->date,
                            &records->present,
                            &records->species_column,
                            &records->uncertainty};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strncmp(text, roles[i], strlen(roles[i])) == 0) {
            *names[i] = text + strlen(roles[i]);
            return true;
        }
    return kz_refuse(error,
                     "--column is \"%s\", but must be lon, lat, date, present, count, species or "
                     "uncertainty, then "
                     "=NAME",
                     text);
}

/* `sign` is < or >. */
static bool read_bound(kz_filter *filter, char sign, const char *number) {
    filter->bounded = true;
    if (filter->value_count == 1 && !*filter->values[0]) {
        filter->blank = true;
        filter->value_count = 0;
    }
    return filter->value_count == 0 &&
           kz_parse_number(number, sign == '<' ? &filter->max : &filter->min);
}

static bool read_filter(kz_record_options *options, int index, const char *text, kz_error *error) {
    kz_records_spec *records = &options->spec;
    size_t length = strcspn(text, "=");
    if (!text[length] || length == 0)
        return kz_refuse(error,
                         "--filter is \"%s\", but must be COLUMN=VALUE, COLUMN<=NUMBER or "
                         "COLUMN>=NUMBER",
                         text);
    if (index == KZ_MAX_FILTERS)
        return kz_refuse(error, "--filter can be given at most %d times", KZ_MAX_FILTERS);
    char *column = options->filter_text[index] = kz_copy_text(text, error);
    if (!column)
        return false;
    const char *value = column + length + 1;
    char sign = column[length - 1];
    bool bound = sign == '<' || sign == '>';
    column[length - bound] = '\0';
    int at = 0;
    while (at < records->filter_count && strcmp(records->filters[at].column, column) != 0)
        at++;
    kz_filter *filter = &records->filters[at];
    if (at == records->filter_count) {
        *filter =
            (kz_filter){column, options->filter_values[at], .min = -INFINITY, .max = INFINITY};
        records->filter_count++;
    }
    if (!bound && filter->bounded && !*value) {
        filter->blank = true;
        return true;
    }
    if (!bound)
        filter->values[filter->value_count++] = value;
    return (bound ? read_bound(filter, sign, value) : !filter->bounded) ||
           kz_refuse(error, "--filter is \"%s\", but a column takes values or numeric bounds",
                     text);
}

static bool add_word(kz_words *words, const kz_given_option *given, const char *word,
                     kz_error *error) {
    if (words->count == KZ_MAX_WORDS)
        return kz_refuse(error, "--%s can be given at most %d times", given->name, KZ_MAX_WORDS);
    words->words[words->count++] = word;
    return true;
}

bool kz_record_options_read(kz_record_options *options, const kz_call *call, kz_error *error) {
    kz_records_spec *records = &options->spec;
    kz_period from = {0};
    kz_period until = {0};
    bool ok = read_date(call, "from", &records->has_from, &from, error) &&
              read_date(call, "until", &records->has_until, &until, error) &&
              kz_call_integer(call, "year-starts", 1, 12, &records->year_starts, error);
    records->from = kz_shift_year(from, records->year_starts).first;
    records->until = kz_shift_year(until, records->year_starts).last;
    records->memory = call->memory;
    records->species = kz_call_text(call, "species");
    records->date_format = kz_call_text(call, "date-format");
    records->table = kz_call_text(call, "table");
    records->crs = kz_call_text(call, "crs");
    records->captive = kz_call_has(call, "captive");
    records->private_coordinates = kz_call_has(call, "private-coordinates");
    records->synonyms.words = options->synonyms;
    records->present_words.words = options->present;
    records->absent_words.words = options->absent;
    records->distinct.words = options->distinct;
    records->eradicated_words.words = options->eradicated;
    records->counts.words = options->counts;
    kz_words *lists[] = {&records->synonyms, &records->present_words, &records->absent_words,
                         &records->distinct, &records->eradicated_words};
    for (int i = 0, filters = 0; ok && i < call->given_count; i++) {
        const kz_given_option *given = &call->given[i];
        int list = kz_place_among(given->name, "synonym|present|absent|distinct|eradicated");
        if (list >= 0)
            ok = add_word(lists[list], given, given->value, error);
        else if (strcmp(given->name, "column") == 0 &&
                 strncmp(given->value, "count=", strlen("count=")) == 0)
            ok = add_word(&records->counts, given, given->value + strlen("count="), error);
        else if (strcmp(given->name, "column") == 0 && kz_call_has(call, "regions") &&
                 strncmp(given->value, "region=", strlen("region=")) == 0)
            records->region = given->value + strlen("region=");
        else if (strcmp(given->name, "column") == 0)
            ok = read_column(records, given->value, error);
        else if (strcmp(given->name, "filter") == 0)
            ok = read_filter(options, filters++, given->value, error);
    }
    if (ok && records->has_from && records->has_until && records->from > records->until)
        return kz_refuse(error, "--from %s is after --until %s", kz_call_text(call, "from"),
                         kz_call_text(call, "until"));
    return ok;
}

void kz_record_options_free(kz_record_options *options) {
    for (int i = 0; i < KZ_MAX_FILTERS; i++)
        free(options->filter_text[i]);
}
