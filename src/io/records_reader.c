/* From the rows of a table to records: which columns mean what, and which rows are kept. */
#include "io/records.h"

#include "base/text.h"
#include "base/units.h"
#include "io/table.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400 };

enum {
    LON,
    LAT,
    PRESENT,
    COUNT,
    DATE,
    YEAR,
    MONTH,
    DAY,
    SPECIES,
    SCIENTIFIC_NAME,
    COMMON_NAME,
    PRIVATE_LON,
    PRIVATE_LAT,
    OBSCURED,
    UNCERTAINTY,
    PUBLIC_UNCERTAINTY,
    FIRST_FILTER
};
_Static_assert(FIRST_FILTER + KZ_MAX_FILTERS <= KZ_MAX_COLUMNS, "a row has room for each filter");

static const char *const *const USUAL[FIRST_FILTER] = {
    [LON] = KZ_NAMES("longitude", "decimalLongitude", "lon", "long", "lng", "longitude_decimal",
                     "longitude_dd", "lon_dd", "long_dd", "x", "easting", "point_x", "x_coord"),
    [LAT] = KZ_NAMES("latitude", "decimalLatitude", "lat", "latitude_decimal", "latitude_dd",
                     "lat_dd", "y", "northing", "point_y", "y_coord"),
    [PRESENT] = KZ_NAMES("occurrenceStatus", "OccStatus", "present", "presence", "presence_absence",
                         "pa", "pres", "presabs", "occ", "occurrence", "detected", "status",
                         "*present", "*presence", "*detected"),
    [COUNT] = KZ_NAMES("individualCount", "count", "individuals", "abundance"),
    [DATE] = KZ_NAMES("eventDate", "observed_on", "ObsDate", "observation_date", "date",
                      "date_observed", "survey_date", "datetime", "date_detected", "detection_date",
                      "date_found", "date_collected", "collection_date"),
    [YEAR] = KZ_NAMES("year", "year_detected", "*year"),
    [MONTH] = KZ_NAMES("month"),
    [DAY] = KZ_NAMES("day"),
    [SPECIES] = KZ_NAMES("species", "taxon_species_name", "taxon"),
    [SCIENTIFIC_NAME] = KZ_NAMES("scientificName", "SciName"),
    [COMMON_NAME] = KZ_NAMES("common_name", "vernacularName", "ComName"),
    [PRIVATE_LON] = KZ_NAMES("private_longitude"),
    [PRIVATE_LAT] = KZ_NAMES("private_latitude"),
    [OBSCURED] = KZ_NAMES("coordinates_obscured"),
    [UNCERTAINTY] =
        KZ_NAMES("coordinateUncertaintyInMeters", "coordinate_uncertainty", "positional_accuracy",
                 "uncertainty_m", "uncertainty_km", "*uncertaintym", "*uncertaintykm"),
    [PUBLIC_UNCERTAINTY] = KZ_NAMES("public_positional_accuracy"),
};

#define PRESENT_WORDS "present|presence|positive|detected|established|treated|true|t|yes|y|p"
#define ABSENT_WORDS                                                                               \
    "absent|absence|negative|undetected|notdetected|notpresent|eradicated|false|f|no|n|a"

typedef struct {
    const kz_records_spec *spec;
    kz_records *records;
    const kz_notes *notes;
    size_t room, obscured;
    uint64_t values_met[KZ_MAX_FILTERS]; /* a bit for each of a filter's first values */
    char species[2][KZ_BARE_NAME];       /* the first two that were kept */
} reading;

static const char *field(const kz_row *row, int column) {
    return row->fields[column] ? row->fields[column] : "";
}

static bool wants_dates(const kz_records_spec *spec) {
    return spec->has_from || spec->has_until;
}

/* `not_detected` ends like `slf_detected`, but its 1 is an absence. */
static bool is_negated(const char *heading) {
    static const char *const WORDS[] = {"notdetected", "nondetected", "undetected",
                                        "notpresent",  "nopresence",  "nonpresence"};
    char bare[KZ_BARE_NAME];
    kz_bare_name(heading, bare);
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (strstr(bare, WORDS[i]))
            return true;
    return false;
}

static bool check_columns(reading *at, const kz_row *row, kz_error *error) {
    const char *const *headings = row->headings;
    char bare[KZ_BARE_NAME];
    kz_bare_name(headings[LON], bare);
    at->records->lonlat =
        !at->spec->crs && (strstr(bare, "lon") || strstr(bare, "lng") || strstr(bare, "lat"));
    if (!at->spec->present && headings[PRESENT] && is_negated(headings[PRESENT]))
        return kz_refuse(
            error,
            "%s: `%s` seems to mark absences, not presences; choose another column with "
            "`columns.present`, or set it to \"\" and keep the sightings with `filter`",
            row->path, headings[PRESENT]);
    if (wants_dates(at->spec) && !headings[DATE] && !headings[YEAR])
        return kz_refuse(error,
                         "%s has no column of dates for `from` and `until`; name it with "
                         "`columns.date`",
                         row->path);
    if (at->spec->species && !headings[SPECIES] && !headings[SCIENTIFIC_NAME] &&
        !headings[COMMON_NAME])
        return kz_refuse(error, "%s has no column of species; name it in `filter` instead",
                         row->path);
    char used[512] = "";
    for (int i = LON; i <= (wants_dates(at->spec) ? YEAR : COUNT); i++)
        if (headings[i])
            kz_append(used, sizeof used, "%s`%s`%s", i ? ", " : "", headings[i],
                      i == PRESENT ? " (present or absent)" : "");
    kz_note(at->notes, KZ_NOTE, "%s: reading the columns %s%s", row->path, used,
            headings[PRESENT] ? "" : "; with no `columns.present`, each row is a sighting");
    return true;
}

static bool same_value(const char *text, const char *wanted) {
    double a;
    double b;
    return strcasecmp(text, wanted) == 0 ||
           (kz_parse_number(wanted, &b) && kz_parse_number(text, &a) && a == b);
}

static bool passes_filters(reading *at, const kz_row *row) {
    bool passes_all = true;
    for (int i = 0; i < at->spec->filter_count; i++) {
        bool passes = false;
        for (int j = 0; j < at->spec->filters[i].value_count; j++)
            if (same_value(field(row, FIRST_FILTER + i), at->spec->filters[i].values[j])) {
                passes = true;
                at->values_met[i] |= j < 64 ? (uint64_t)1 << j : 0;
            }
        passes_all &= passes;
    }
    return passes_all;
}

/* An author or a subspecies may follow a scientific name. */
static bool is_species(const char *wanted, const kz_row *row) {
    size_t length = strlen(wanted);
    for (int i = SPECIES; i <= COMMON_NAME; i++) {
        const char *name = field(row, i);
        if (strncasecmp(name, wanted, length) == 0 &&
            (!name[length] || (name[length] == ' ' && i != COMMON_NAME)))
            return true;
    }
    return false;
}

static void notice_species(reading *at, const kz_row *row) {
    const char *name = field(row, row->headings[SPECIES] ? SPECIES : SCIENTIFIC_NAME);
    size_t length = strcspn(name, " ");
    length += name[length] ? 1 + strcspn(name + length + 1, " ") : 0;
    char binomial[KZ_BARE_NAME];
    snprintf(binomial, sizeof binomial, "%.*s", (int)length, name);
    if (!*at->species[1] && strcasecmp(binomial, at->species[0]) != 0)
        memcpy(at->species[*at->species[0] != '\0'], binomial, sizeof binomial);
}

/* iNaturalist gives the true place of an obscured sighting to those who may see it. */
static bool has_private_place(const kz_row *row) {
    return *field(row, PRIVATE_LON) && *field(row, PRIVATE_LAT);
}

/* x is NaN if there is no place. */
static bool read_place(const reading *at, const kz_row *given, kz_record *record, kz_error *error) {
    int lon = has_private_place(given) ? PRIVATE_LON : LON;
    int lat = has_private_place(given) ? PRIVATE_LAT : LAT;
    bool lonlat = at->records->lonlat;
    kz_row row = *given;
    row.decimal_comma |= lonlat; /* degrees have no thousands */
    record->x = NAN;
    if (!*field(&row, lon) || !*field(&row, lat))
        return true;
    if (!kz_row_number(&row, lon, &record->x, error) ||
        !kz_row_number(&row, lat, &record->y, error))
        return false;
    if (lonlat && fabs(record->y) > 90 && fabs(record->y) <= 360 && fabs(record->x) <= 90)
        return kz_row_refuse(&row, lat,
                             "is no latitude, so longitude and latitude seem to be swapped; "
                             "exchange them with `columns.lon` and `columns.lat`",
                             error);
    if (lonlat && (fabs(record->y) > 90 || fabs(record->x) > 360))
        return kz_row_refuse(&row, fabs(record->y) > 90 ? lat : lon,
                             "is not in degrees; give the records a `crs`, or leave an unknown "
                             "place blank",
                             error);
    if (lonlat && record->x == 0 && record->y == 0) /* what databases hold for "unknown" */
        record->x = NAN;
    return true;
}

static bool read_uncertainty(const kz_row *row, kz_record *record, kz_error *error) {
    bool public = *field(row, PUBLIC_UNCERTAINTY) && !has_private_place(row);
    int column = public ? PUBLIC_UNCERTAINTY : UNCERTAINTY;
    double radius;
    char bare[KZ_BARE_NAME];
    if (!kz_row_number(row, column, &radius, error))
        return false;
    if (radius > 0)
        record->uncertainty =
            (float)(strstr(kz_bare_name(row->headings[column], bare), "km") ? 1000 * radius
                                                                            : radius);
    return true;
}

static bool read_count(const kz_row *row, double *count, kz_error *error) {
    const char *text = field(row, COUNT);
    *count = NAN;
    /* EDDMapS describes abundance in words. */
    if (!*text || (kz_is_among(row->headings[COUNT], "abundance") && isalpha((unsigned char)*text)))
        return true;
    bool unclear = kz_could_be_thousands(text, ',') ||
                   (row->decimal_comma && kz_could_be_thousands(text, '.'));
    return (!unclear && kz_row_number(row, COUNT, count, error) && *count >= 0 &&
            *count <= UINT32_MAX && *count == floor(*count)) ||
           kz_row_refuse(row, COUNT,
                         "must be a whole number in plain digits, up to 4e9; or ignore the column "
                         "with columns.count = \"\"",
                         error);
}

static bool read_status(const kz_row *row, kz_record *record, kz_error *error) {
    double count;
    if (!read_count(row, &count, error))
        return false;
    record->count = count > 0 ? (uint32_t)count : 0;
    record->present = count != 0;
    if (!row->headings[PRESENT])
        return true;
    double number;
    char word[KZ_BARE_NAME];
    kz_bare_name(row->fields[PRESENT], word);
    if (kz_is_among(word, PRESENT_WORDS "|" ABSENT_WORDS))
        record->present = kz_is_among(word, PRESENT_WORDS);
    else if (kz_row_number(row, PRESENT, &number, error) && number >= 0)
        record->present = number > 0;
    else
        return kz_row_refuse(row, PRESENT,
                             "must be present or absent, true or false, yes or no, or 1 or 0; or "
                             "choose another column with `columns.present` (\"\" for none)",
                             error);
    return true;
}

/* From columns of year, month and day, of which the later may be blank. */
static bool parse_parts(const kz_row *row, kz_period *when) {
    double day = 0;
    int month = kz_parse_month(field(row, MONTH));
    if (!kz_parse_date(row->fields[YEAR], NULL, when) || !*field(row, MONTH))
        return when->first != KZ_NO_DATE;
    int year = kz_civil_of(when->first).year;
    int days = kz_days_in_month(year, month);
    if (!month ||
        (*field(row, DAY) && (!kz_parse_number(row->fields[DAY], &day) || day < 1 || day > days)))
        return false;
    when->first = kz_date_of((kz_civil){year, month, day > 0 ? (int)day : 1});
    when->last = when->first + (day > 0 ? 0 : days - 1);
    return true;
}

static const char *date_remedy(const kz_records_spec *spec, const char *text) {
    if (spec->date_format)
        return "is no date in the stated `date_format`";
    if (strspn(text, "0123456789") == 5)
        return "looks like a spreadsheet's day number; format the column as dates, and save again";
    return "is no date, or could be several; write 2015-04-03, or state a `date_format` such as "
           "\"%d/%m/%y\" or \"%m/%d/%Y\"";
}

/* strptime takes the year 65 for 2065, when nothing can have been seen yet. */
static bool has_wrong_century(const kz_records_spec *spec, const char *text, kz_period when) {
    const char *format = spec->date_format;
    if (!format || !(strstr(format, "%y") || strstr(format, "%D")))
        return false;
    kz_period unaided;
    kz_date tomorrow = (kz_date)(time(NULL) / SECONDS_A_DAY) + 1;
    return when.first > tomorrow && !kz_parse_date(text, NULL, &unaided);
}

static bool read_date(const kz_records_spec *spec, const kz_row *row, kz_period *when,
                      kz_error *error) {
    if (*field(row, DATE) && !kz_parse_date(row->fields[DATE], spec->date_format, when))
        return kz_row_refuse(row, DATE, date_remedy(spec, row->fields[DATE]), error);
    if (*field(row, DATE) && has_wrong_century(spec, row->fields[DATE], *when))
        return kz_row_refuse(row, DATE,
                             "would lie in the future, as two digits stand for 1969 to 2068; write "
                             "the year in four",
                             error);
    if (!*field(row, DATE) && *field(row, YEAR) && !parse_parts(row, when))
        return kz_row_refuse(row, YEAR,
                             "makes no date with its month and day; a year has four digits", error);
    if (when->first != KZ_NO_DATE)
        *when = kz_shift_year(*when, spec->year_starts);
    return true;
}

static bool drop(reading *at, kz_drop_reason reason) {
    at->records->dropped[reason]++;
    return true;
}

static bool keep(reading *at, const kz_row *row, kz_record record, kz_error *error) {
    kz_records *records = at->records;
    if (records->count == KZ_MAX_RECORDS)
        return kz_refuse(error, "%s has more than %d records; narrow them with a filter", row->path,
                         KZ_MAX_RECORDS);
    if (records->count == at->room) {
        at->room = 2 * at->room + 256;
        kz_record *larger = realloc(records->records, at->room * sizeof *larger);
        if (!larger)
            return kz_fail(error, "out of memory while reading %s", row->path);
        records->records = larger;
    }
    records->records[records->count++] = record;
    at->obscured += kz_is_among(field(row, OBSCURED), "true") && !has_private_place(row);
    notice_species(at, row);
    return true;
}

static bool read_row(void *reader, const kz_row *row, kz_error *error) {
    reading *at = reader;
    const kz_records_spec *spec = at->spec;
    if (at->records->rows++ == 0 && !check_columns(at, row, error))
        return false;
    if (!passes_filters(at, row))
        return drop(at, KZ_DROPPED_FILTER);
    if (spec->species && !is_species(spec->species, row))
        return drop(at, KZ_DROPPED_SPECIES);
    kz_record record = {.when = {KZ_NO_DATE, KZ_NO_DATE}, .line = (uint32_t)row->line};
    if (!read_place(at, row, &record, error))
        return false;
    if (isnan(record.x))
        return drop(at, KZ_DROPPED_NO_PLACE);
    if (row->headings[PRESENT] && kz_is_among(row->fields[PRESENT], "|unknown|doubtful|uncertain"))
        return drop(at, KZ_DROPPED_NO_STATUS);
    if (!read_status(row, &record, error) || !read_uncertainty(row, &record, error))
        return false;
    if (!wants_dates(spec))
        return keep(at, row, record, error);
    if (!read_date(spec, row, &record.when, error))
        return false;
    kz_date from = spec->has_from ? spec->from : INT32_MIN;
    kz_date until = spec->has_until ? spec->until : INT32_MAX;
    if (record.when.first == KZ_NO_DATE)
        return drop(at, KZ_DROPPED_NO_DATE);
    if (record.when.last < from || record.when.first > until)
        return drop(at, KZ_DROPPED_DATE);
    if (record.when.first < from || record.when.last > until)
        return drop(at, KZ_DROPPED_VAGUE_DATE);
    return keep(at, row, record, error);
}

static void warn(const reading *at) {
    for (int i = 0; i < at->spec->filter_count; i++)
        for (int j = 0; j < at->spec->filters[i].value_count && j < 64; j++)
            if (!(at->values_met[i] >> j & 1))
                kz_note(at->notes, KZ_WARNING,
                        "%s: no row has \"%s\" as its `%s`; check the spelling, and that the file "
                        "is UTF-8",
                        at->spec->file, at->spec->filters[i].values[j],
                        at->spec->filters[i].column);
    if (at->obscured)
        kz_note(at->notes, KZ_WARNING,
                "%s: %zu records have obscured coordinates, which can be 20 km or more off; filter "
                "= { coordinates_obscured = false; } leaves them out",
                at->spec->file, at->obscured);
    if (*at->species[1] && !at->spec->species)
        kz_note(at->notes, KZ_WARNING,
                "%s: several species are used as one, among them %s and %s; choose with `species`",
                at->spec->file, at->species[0], at->species[1]);
}

bool kz_records_read(kz_records *records, const kz_records_spec *spec, const kz_notes *notes,
                     kz_error *error) {
    *records = (kz_records){0};
    bool dated = wants_dates(spec);
    kz_column columns[KZ_MAX_COLUMNS] = {
        [LON] = {"columns.lon", spec->lon, .required = true},
        [LAT] = {"columns.lat", spec->lat, .required = true},
        [PRESENT] = {"columns.present", spec->present},
        [COUNT] = {"columns.count", spec->count},
        [DATE] = {dated ? "columns.date" : NULL, spec->date},
        [YEAR] = {dated ? "columns.date" : NULL, spec->date ? "" : NULL},
        [PRIVATE_LON] = {NULL, spec->lon ? "" : NULL},
    };
    for (int i = 0; i < FIRST_FILTER; i++)
        columns[i].usual = USUAL[i];
    for (int i = 0; i < spec->filter_count; i++)
        columns[FIRST_FILTER + i] = (kz_column){.key = "filter", .name = spec->filters[i].column};
    reading at = {.spec = spec, .records = records, .notes = notes};
    if (!kz_table_read(&(kz_table_source){spec->file, spec->table, &records->crs}, columns,
                       FIRST_FILTER + spec->filter_count, read_row, &at, error)) {
        kz_records_free(records);
        return false;
    }
    warn(&at);
    return true;
}
