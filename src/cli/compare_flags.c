#include "cli/compare_flags.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>

const kz_flag kz_compare_flag_table[] = {
    {"threshold", "P", "A is occupied from P up (default: 0.5 for probabilities, else above 0)"},
    {"range", "LOW,HIGH", "map these values of A to 0 and 1, as 0,1000 for runs in a thousand"},
    {"mask", "MAP", "score only the cells that are above 0 in it, or that have any record"},
    {"baseline", "MAP", "leave out the cells that are already occupied in it"},
    {"step", "N", "the snapshot of a result in A or B (default: the last)"},
    {"baseline-step", "N", "that of the baseline (default: the last; the first if it is A)"},
    {"variable", "NAME", "the map of A (default: probability, or else abundance)"},
    {"band", "N", "that of each raster with several, from 1"},
    {"from", "DATE", "records: the first day; a baseline that is B takes those before it"},
    {"until", "DATE", "records: the last day"},
    {"filter", "COLUMN=VALUE", "records: keep such rows; repeat it for more values or columns"},
    {"species", "NAME", "records: keep this species"},
    {"column", "ROLE=NAME", "records: the column of lon, lat, date, present or count"},
    {"date-format", "FORMAT", "records: such as %d/%m/%y"},
    {"year-starts", "MONTH", "records: the month in which a bare year begins"},
    {"crs", "CRS", "records: that of their coordinates"},
    {0},
};

static const char *const record_flags[] = {"from",   "until",       "filter",      "species",
                                           "column", "date-format", "year-starts", "crs"};

static bool read_date(const kz_cli *cli, const char *flag, bool *given, kz_period *period,
                      kz_error *error) {
    const char *text = kz_cli_text(cli, flag);
    *given = text;
    return !text || kz_parse_date(text, NULL, period) ||
           kz_refuse(error, "--%s is \"%s\", but must be a date such as 2020-12-31", flag, text);
}

static bool read_column(kz_records_spec *records, const char *text, kz_error *error) {
    static const char *const roles[] = {"lon=", "lat=", "date=", "present=", "count="};
    const char **names[] = {&records->lon, &records->lat, &records->date, &records->present,
                            &records->count};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strncmp(text, roles[i], strlen(roles[i])) == 0) {
            *names[i] = text + strlen(roles[i]);
            return true;
        }
    return kz_refuse(error,
                     "--column is \"%s\", but must be lon, lat, date, present or count, then "
                     "=NAME",
                     text);
}

static bool read_filter(kz_compare_flags *flags, int index, kz_records_spec *records,
                        const char *text, kz_error *error) {
    if (!strchr(text, '='))
        return kz_refuse(error, "--filter is \"%s\", but must be COLUMN=VALUE", text);
    if (index == KZ_MAX_FILTERS)
        return kz_refuse(error, "--filter can be given at most %d times", KZ_MAX_FILTERS);
    char *column = flags->filter_text[index] = strdup(text);
    if (!column)
        return kz_fail(error, "out of memory");
    char *value = column + strcspn(column, "=");
    *value++ = '\0';
    int at = 0;
    while (at < records->filter_count && strcmp(records->filters[at].column, column) != 0)
        at++;
    if (at == records->filter_count)
        records->filters[records->filter_count++] =
            (kz_filter){column, flags->filter_values[at], 0};
    flags->filter_values[at][records->filters[at].value_count++] = value;
    return true;
}

static bool read_records(kz_compare_flags *flags, const kz_cli *cli, kz_records_spec *records,
                         kz_error *error) {
    kz_period from = {0};
    kz_period until = {0};
    bool ok = read_date(cli, "from", &records->has_from, &from, error) &&
              read_date(cli, "until", &records->has_until, &until, error) &&
              kz_cli_integer(cli, "year-starts", 1, 12, &records->year_starts, error);
    records->from = from.first;
    records->until = until.last;
    records->species = kz_cli_text(cli, "species");
    records->date_format = kz_cli_text(cli, "date-format");
    records->crs = kz_cli_text(cli, "crs");
    for (int i = 0, filters = 0; ok && i < cli->given_count; i++) {
        const kz_given_flag *given = &cli->given[i];
        if (strcmp(given->flag->name, "column") == 0)
            ok = read_column(records, given->value, error);
        else if (strcmp(given->flag->name, "filter") == 0)
            ok = read_filter(flags, filters++, records, given->value, error);
    }
    if (ok && records->has_from && records->has_until && records->from > records->until)
        return kz_refuse(error, "--from %s is after --until %s", kz_cli_text(cli, "from"),
                         kz_cli_text(cli, "until"));
    return ok;
}

static bool read_range(const kz_cli *cli, kz_compare_request *request, kz_error *error) {
    size_t count = 0;
    request->has_range = kz_cli_has(cli, "range");
    if (!kz_cli_numbers(cli, "range", 2, request->range, &count, error))
        return false;
    return !request->has_range || (count == 2 && request->range[0] != request->range[1]) ||
           kz_refuse(error, "--range needs two different numbers, such as 0,1000");
}

static bool is_kind(const kz_evidence_spec *spec, kz_evidence_kind kind) {
    return spec->path && spec->kind == kind;
}

static bool check_use(const kz_cli *cli, const char *flag, bool useful, const char *need,
                      kz_error *error) {
    return useful || !kz_cli_has(cli, flag) || kz_refuse(error, "--%s needs %s", flag, need);
}

static bool check_uses(const kz_cli *cli, const kz_evidence_spec *maps, kz_error *error) {
    bool records = false;
    for (int role = 0; role < KZ_ROLES; role++)
        records = records || is_kind(&maps[role], KZ_EVIDENCE_RECORDS);
    for (size_t i = 0; i < sizeof record_flags / sizeof *record_flags; i++)
        if (!check_use(cli, record_flags[i], records, "records: a .csv, .tsv or .txt file", error))
            return false;
    const kz_evidence_spec *forecast = &maps[KZ_FORECAST];
    bool result = is_kind(forecast, KZ_EVIDENCE_RESULT);
    return check_use(cli, "step", result || is_kind(&maps[KZ_TRUTH], KZ_EVIDENCE_RESULT),
                     "a result as A or B", error) &&
           check_use(cli, "baseline-step", is_kind(&maps[KZ_BASELINE], KZ_EVIDENCE_RESULT),
                     "a result as --baseline", error) &&
           check_use(cli, "variable", result || is_kind(forecast, KZ_EVIDENCE_RASTER),
                     "a result or a netCDF file as A", error);
}

/* A baseline is what was there before: A's own start, or B's earlier records. */
static bool read_baseline(const kz_cli *cli, kz_evidence_spec *maps, kz_error *error) {
    kz_evidence_spec *baseline = &maps[KZ_BASELINE];
    if (!baseline->path)
        return true;
    if (kz_cli_same_file(baseline->path, maps[KZ_FORECAST].path))
        baseline->step = 0;
    kz_records_spec *records = &baseline->records;
    bool earlier = baseline->kind == KZ_EVIDENCE_RECORDS &&
                   kz_cli_same_file(baseline->path, maps[KZ_TRUTH].path);
    if (earlier && !records->has_from)
        return kz_refuse(error, "%s is both truth and baseline; split it with --from DATE",
                         baseline->path);
    records->has_from = false;
    records->has_until = earlier;
    records->until = records->from - 1;
    return kz_cli_integer(cli, "baseline-step", 0, INT_MAX, &baseline->step, error);
}

bool kz_compare_flags_read(kz_compare_flags *flags, const kz_cli *cli, kz_error *error) {
    kz_compare_request *request = &flags->request;
    kz_records_spec records = {0};
    int step = KZ_LAST_SNAPSHOT;
    int band = 0;
    request->threshold = NAN;
    if (!kz_cli_number(cli, "threshold", 0, FLT_MAX, &request->threshold, error) ||
        !kz_cli_integer(cli, "step", 0, INT_MAX, &step, error) ||
        !kz_cli_integer(cli, "band", 1, INT_MAX, &band, error) ||
        !read_range(cli, request, error) || !read_records(flags, cli, &records, error))
        return false;
    const char *paths[KZ_ROLES] = {[KZ_FORECAST] = cli->operands[0],
                                   [KZ_TRUTH] = cli->operands[1],
                                   [KZ_MASK] = kz_cli_text(cli, "mask"),
                                   [KZ_BASELINE] = kz_cli_text(cli, "baseline")};
    for (int role = 0; role < KZ_ROLES; role++)
        if (paths[role])
            request->maps[role] = (kz_evidence_spec){.path = paths[role],
                                                     .kind = kz_evidence_kind_of(paths[role]),
                                                     .step = KZ_LAST_SNAPSHOT,
                                                     .band = band,
                                                     .records = records};
    request->maps[KZ_FORECAST].step = request->maps[KZ_TRUTH].step = step;
    request->maps[KZ_FORECAST].variable = kz_cli_text(cli, "variable");
    return check_uses(cli, request->maps, error) && read_baseline(cli, request->maps, error);
}

void kz_compare_flags_free(kz_compare_flags *flags) {
    for (int i = 0; i < KZ_MAX_FILTERS; i++)
        free(flags->filter_text[i]);
}
