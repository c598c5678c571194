#include "cli/record_flags.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static bool read_date(const kz_cli *cli, const char *flag, bool *given, kz_period *period,
                      kz_error *error) {
    const char *text = kz_cli_text(cli, flag);
    *given = text;
    return !text || kz_parse_date(text, NULL, period) ||
           kz_refuse(error, "--%s is \"%s\", but must be a date such as 2020-12-31", flag, text);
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

static bool read_filter(kz_record_flags *flags, int index, const char *text, kz_error *error) {
    kz_records_spec *records = &flags->spec;
    size_t length = strcspn(text, "=");
    if (!text[length] || length == 0)
        return kz_refuse(error,
                         "--filter is \"%s\", but must be COLUMN=VALUE, COLUMN<=NUMBER or "
                         "COLUMN>=NUMBER",
                         text);
    if (index == KZ_MAX_FILTERS)
        return kz_refuse(error, "--filter can be given at most %d times", KZ_MAX_FILTERS);
    char *column = flags->filter_text[index] = kz_copy_text(text, error);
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
        *filter = (kz_filter){column, flags->filter_values[at], .min = -INFINITY, .max = INFINITY};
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

static bool add_word(kz_words *words, const kz_given_flag *given, const char *word,
                     kz_error *error) {
    if (words->count == KZ_MAX_WORDS)
        return kz_refuse(error, "--%s can be given at most %d times", given->flag->name,
                         KZ_MAX_WORDS);
    words->words[words->count++] = word;
    return true;
}

bool kz_record_flags_read(kz_record_flags *flags, const kz_cli *cli, kz_error *error) {
    kz_records_spec *records = &flags->spec;
    kz_period from = {0};
    kz_period until = {0};
    bool ok = read_date(cli, "from", &records->has_from, &from, error) &&
              read_date(cli, "until", &records->has_until, &until, error) &&
              kz_cli_integer(cli, "year-starts", 1, 12, &records->year_starts, error);
    records->from = kz_shift_year(from, records->year_starts).first;
    records->until = kz_shift_year(until, records->year_starts).last;
    records->species = kz_cli_text(cli, "species");
    records->date_format = kz_cli_text(cli, "date-format");
    records->table = kz_cli_text(cli, "table");
    records->crs = kz_cli_text(cli, "crs");
    records->captive = kz_cli_has(cli, "captive");
    records->private_coordinates = kz_cli_has(cli, "private-coordinates");
    records->synonyms.words = flags->synonyms;
    records->present_words.words = flags->present;
    records->absent_words.words = flags->absent;
    records->distinct.words = flags->distinct;
    records->eradicated_words.words = flags->eradicated;
    records->counts.words = flags->counts;
    kz_words *lists[] = {&records->synonyms, &records->present_words, &records->absent_words,
                         &records->distinct, &records->eradicated_words};
    for (int i = 0, filters = 0; ok && i < cli->given_count; i++) {
        const kz_given_flag *given = &cli->given[i];
        int list = kz_place_among(given->flag->name, "synonym|present|absent|distinct|eradicated");
        if (list >= 0)
            ok = add_word(lists[list], given, given->value, error);
        else if (strcmp(given->flag->name, "column") == 0 &&
                 strncmp(given->value, "count=", strlen("count=")) == 0)
            ok = add_word(&records->counts, given, given->value + strlen("count="), error);
        else if (strcmp(given->flag->name, "column") == 0)
            ok = read_column(records, given->value, error);
        else if (strcmp(given->flag->name, "filter") == 0)
            ok = read_filter(flags, filters++, given->value, error);
    }
    if (ok && records->has_from && records->has_until && records->from > records->until)
        return kz_refuse(error, "--from %s is after --until %s", kz_cli_text(cli, "from"),
                         kz_cli_text(cli, "until"));
    return ok;
}

void kz_record_flags_free(kz_record_flags *flags) {
    for (int i = 0; i < KZ_MAX_FILTERS; i++)
        free(flags->filter_text[i]);
}
