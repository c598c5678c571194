/* From the rows of a table to records. One pass summarises the columns, and a second reads each
 * row. */
#include "io/records/eradications.h"
#include "io/records/record_columns.h"
#include "io/records/record_dates.h"
#include "io/records/record_filter.h"
#include "io/records/record_place.h"
#include "io/records/record_species.h"
#include "io/records/record_status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AXIS(name, ...)                                                                            \
    name, name "_decimal", name "_dd", name "_deg", name "_degrees", name "_dms", __VA_ARGS__
#define LON(name) AXIS(name, name "_w", name "_e", name "_west", name "_east")
#define LAT(name) AXIS(name, name "_n", name "_s", name "_north", name "_south")
#define UTM(letter, axis, side)                                                                    \
    "utm_" letter, "utm_" axis, "utm_" side, letter "_utm", axis "_utm", side "ing_utm",           \
        side "ing_m"
#define EDGE(edge, part) edge "_" part, part "_" edge, edge "_date_" part

static const char *const *const USUAL[KZ_IN_FILTERS] = {
    [KZ_IN_LON] = KZ_NAMES("longitude", "decimalLongitude", "lon", "long", "lng", LON("longitude"),
                           LON("lon"), LON("long"), "x", "easting", "point_x", "x_coord", "gps_lon",
                           "gps_long", UTM("e", "x", "east"), "*longitude", "*easting"),
    [KZ_IN_LAT] =
        KZ_NAMES("latitude", "decimalLatitude", "lat", LAT("latitude"), LAT("lat"), "y", "northing",
                 "point_y", "y_coord", "gps_lat", UTM("n", "y", "north"), "*latitude", "*northing"),
    [KZ_IN_PRIVATE_LON] = KZ_NAMES("private_longitude"),
    [KZ_IN_PRIVATE_LAT] = KZ_NAMES("private_latitude"),
    [KZ_IN_LON_MINUTES] = KZ_NAMES("lon_min", "long_min", "longitude_min", "lon_minutes",
                                   "long_minutes", "longitude_minutes"),
    [KZ_IN_LAT_MINUTES] = KZ_NAMES("lat_min", "latitude_min", "lat_minutes", "latitude_minutes"),
    [KZ_IN_LON_SECONDS] = KZ_NAMES("lon_sec", "long_sec", "longitude_sec", "lon_seconds",
                                   "long_seconds", "longitude_seconds"),
    [KZ_IN_LAT_SECONDS] = KZ_NAMES("lat_sec", "latitude_sec", "lat_seconds", "latitude_seconds"),
    [KZ_IN_UTM_ZONE] = KZ_NAMES("utm_zone"),
    [KZ_IN_OBSCURED] = KZ_NAMES("coordinates_obscured"),
    [KZ_IN_UNCERTAINTY] =
        KZ_NAMES("coordinateUncertaintyInMeters", "coordinate_uncertainty", "positional_accuracy",
                 "uncertainty_m", "uncertainty_km", "*uncertaintym", "*uncertaintykm"),
    [KZ_IN_PUBLIC_UNCERTAINTY] = KZ_NAMES("public_positional_accuracy"),
    [KZ_IN_DATE] =
        KZ_NAMES("eventDate", "observed_on", "ObsDate", "observation_date", "date", "date_observed",
                 "survey_date", "datetime", "date_detected", "detection_date", "date_found",
                 "date_collected", "collection_date", EDGE("start", "date"), EDGE("from", "date"),
                 EDGE("begin", "date"), "eventDateStart"),
    [KZ_IN_YEAR] =
        KZ_NAMES("year", "year_detected", EDGE("start", "year"), EDGE("from", "year"), "*year"),
    [KZ_IN_MONTH] = KZ_NAMES("month", EDGE("start", "month")),
    [KZ_IN_DAY] = KZ_NAMES("day", EDGE("start", "day")),
    [KZ_IN_END_DATE] = KZ_NAMES(EDGE("end", "date"), EDGE("to", "date"), "eventDateEnd"),
    [KZ_IN_END_YEAR] = KZ_NAMES(EDGE("end", "year"), EDGE("to", "year")),
    [KZ_IN_END_MONTH] = KZ_NAMES(EDGE("end", "month")),
    [KZ_IN_END_DAY] = KZ_NAMES(EDGE("end", "day")),
    [KZ_IN_SPECIES] = KZ_NAMES("species", "taxon_species_name", "acceptedScientificName",
                               "acceptedNameUsage", "accepted_name", "taxon", "species_name"),
    [KZ_IN_SCIENTIFIC_NAME] = KZ_NAMES("scientificName", "SciName", "taxon_name", "latin_name"),
    [KZ_IN_COMMON_NAME] = KZ_NAMES("common_name", "vernacularName", "ComName"),
    [KZ_IN_TAXON_KEY] =
        KZ_NAMES("speciesKey", "acceptedTaxonKey", "acceptedNameUsageID", "taxonKey", "taxon_id"),
    [KZ_IN_GENUS] = KZ_NAMES("genus", "genus_name", "genericName", "Gattung"),
    [KZ_IN_EPITHET] = KZ_NAMES("specificEpithet", "epithet", "species_epithet"),
    [KZ_IN_DOWNLOAD] = KZ_NAMES("gbifID", "quality_grade", "basisOfRecord"),
    [KZ_IN_QUANTITY_TYPE] = KZ_NAMES("organismQuantityType"),
    [KZ_IN_COUNT] = KZ_NAMES("individualCount", "count", "individuals", "abundance"),
    [KZ_IN_PRESENT] = KZ_NAMES("occurrenceStatus", "OccStatus", "present", "presence",
                               "presence_absence", "pa", "pres", "presabs", "occ", "occurrence",
                               "detected", "status", "*present", "*presence", "*detected"),
};

typedef struct {
    kz_record_table table;
    kz_records *records;
    size_t room;
    kz_filter_tally filters;
    kz_species_tally species;
    kz_status_columns status;
    kz_eradications eradications;
    kz_place_columns place;
    kz_error date_error; /* why a date that nobody asked for could not be read */
} reading;

static bool summarise_row(void *reader, const kz_row *row, kz_error *error) {
    reading *at = reader;
    kz_filters_tally(&at->filters, at->table.spec, row);
    kz_species_count(&at->species, at->table.spec, row);
    return kz_table_summary_add(&at->table.summary, row, error);
}

static bool count_species(void *reader, const kz_row *row, kz_error *error) {
    (void)error;
    reading *at = reader;
    kz_species_count(&at->species, at->table.spec, row);
    return true;
}

/* The first pass. It is repeated for a column of species that only its content shows. */
static bool first_pass(reading *at, const kz_table_source *source, kz_column *columns, int count) {
    kz_error *error = at->table.error;
    if (!kz_table_read(source, columns, count, summarise_row, at, error) ||
        !kz_record_columns_find(&at->table, columns))
        return false;
    if (!at->table.spec->species || !columns[KZ_IN_SPECIES].place)
        return true;
    kz_records_free(at->records);
    at->species = (kz_species_tally){0};
    return kz_table_read(source, columns, count, count_species, at, error);
}

/* For the messages of whoever puts the records on a grid. */
static void keep_headings(const reading *at, const kz_row *row) {
    kz_records *records = at->records;
    const kz_uncertainty_units *units = &at->place.units;
    for (int i = 0; i < 2 && !*records->unitless; i++)
        if (row->headings[KZ_IN_UNCERTAINTY + i] && units->metres[i] == 0 && !units->degrees[i]) {
            kz_append(records->unitless, sizeof records->unitless, "%s",
                      row->headings[KZ_IN_UNCERTAINTY + i]);
            records->unitless_fractions = units->fractions[i];
        }
    for (size_t i = 0; i < at->status.count && !*records->count_column; i++)
        if (kz_states_count(at->status.columns[i].role))
            kz_bare_name(kz_heading_at(row, at->status.columns[i].place), records->count_column);
}

static void note_columns(const reading *at, const kz_row *row) {
    char used[512] = "";
    kz_append(used, sizeof used, "`%s`", row->headings[KZ_IN_LON]);
    if (row->headings[KZ_IN_LAT])
        kz_append(used, sizeof used, ", `%s`", row->headings[KZ_IN_LAT]);
    bool stated = at->table.spec->places_only;
    for (size_t i = 0; i < at->status.count; i++) {
        const kz_status_column *column = &at->status.columns[i];
        bool status = kz_states_status(column->role) || column->role == KZ_COLUMN_ERADICATION;
        stated |= status || kz_states_count(column->role) || column->role == KZ_COLUMN_AMOUNT ||
                  column->role == KZ_COLUMN_ASSAY;
        if (status || kz_states_count(column->role) || column->role == KZ_COLUMN_ASSAY)
            kz_append(used, sizeof used, ", `%s`%s", kz_heading_at(row, column->place),
                      status ? " (present or absent)" : "");
    }
    for (int i = KZ_IN_DATE; i <= KZ_IN_END_DAY && kz_wants_dates(at->table.spec); i++)
        if (row->headings[i])
            kz_append(used, sizeof used, ", `%s`", row->headings[i]);
    for (int i = KZ_IN_UNCERTAINTY; i <= KZ_IN_PRECISION; i++)
        if (row->headings[i])
            kz_append(used, sizeof used, ", `%s`", row->headings[i]);
    kz_note(at->table.notes, KZ_NOTE, "%s: reading the columns %s%s", row->path, used,
            stated ? "" : "; with no `columns.present`, each row is a sighting");
}

static bool is_in_degrees(const char *crs) {
    kz_grid system = {0};
    kz_error later; /* a CRS that is not known is refused when the records are placed */
    bool degrees = kz_grid_set_crs(&system, crs, &later) && system.metres_per_unit == 0;
    kz_grid_free(&system);
    return degrees;
}

static bool resolve_columns(reading *at, const kz_row *row) {
    const kz_records_spec *spec = at->table.spec;
    const char *const *headings = row->headings;
    char bare[KZ_BARE_NAME];
    kz_bare_name(headings[KZ_IN_LON], bare);
    at->records->lonlat =
        !spec->crs && (strstr(bare, "lon") || strstr(bare, "lng") || strstr(bare, "lat"));
    if (!spec->find_region)
        at->place = kz_place_columns_of(&at->table, row,
                                        spec->crs ? is_in_degrees(spec->crs) : at->records->lonlat);
    if (kz_wants_dates(spec) && !headings[KZ_IN_DATE] && !headings[KZ_IN_YEAR] &&
        !headings[KZ_IN_END_DATE] && !headings[KZ_IN_END_YEAR])
        return kz_refuse(
            at->table.error,
            "%s has no column of dates%s; name it with `columns.date` (--column date=NAME)",
            row->path, spec->has_results_until ? "" : " for `from` and `until`");
    if (!kz_filters_check(&at->filters, &at->table, row) ||
        !kz_species_check(&at->species, &at->table, row) ||
        !(spec->places_only || kz_status_columns_find(&at->status, &at->table, row)))
        return false;
    note_columns(at, row);
    keep_headings(at, row);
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
    return kz_species_keep(&at->species, &at->table, row);
}

/* KZ_DROP_REASONS if the date is no reason. */
static kz_drop_reason date_drop_reason(const kz_records_spec *spec, kz_period when) {
    kz_date from = spec->has_from ? spec->from : INT32_MIN;
    kz_date until = spec->has_until ? spec->until : INT32_MAX;
    if (!kz_wants_dates(spec))
        return KZ_DROP_REASONS;
    if (when.first == KZ_NO_DATE)
        return KZ_DROPPED_NO_DATE;
    if (when.last < from || when.first > until)
        return KZ_DROPPED_DATE;
    return when.first < from || when.last > until ? KZ_DROPPED_IMPRECISE_DATE : KZ_DROP_REASONS;
}

static bool read_place(reading *at, const kz_row *row, kz_record *record) {
    const kz_records_spec *spec = at->table.spec;
    if (spec->find_region)
        return spec->find_region(spec->regions, row, row->fields[KZ_IN_LON], &record->x,
                                 at->table.error);
    return kz_record_place(&at->table, &at->place, row, record);
}

/* As a table of regions writes it in place of a year. */
static bool says_never(const kz_row *row) {
    bool never = true;
    for (int column = KZ_IN_DATE; column <= KZ_IN_END_DAY; column++)
        never &= kz_spells(kz_record_field(row, column),
                           "|0|00|9999|inf|infinity|never|none|notyet|notdetected|notfound|absent");
    return never;
}

static bool read_sighting(reading *at, const kz_row *row, kz_record record, kz_error *error) {
    const kz_records_spec *spec = at->table.spec;
    kz_status_meaning meaning;
    if (spec->find_region && says_never(row))
        return drop(at, KZ_DROPPED_NEVER);
    if (kz_wants_dates(spec) && !kz_record_period(spec, row, &record.when, error))
        return false;
    if (date_drop_reason(spec, record.when) != KZ_DROP_REASONS)
        return drop(at, date_drop_reason(spec, record.when));
    if (spec->has_results_until && record.when.last > spec->results_until)
        return keep(at, row, record, error);
    if (!kz_record_status(&at->table, &at->status, row, &record, &meaning))
        return false;
    if (meaning == KZ_STATUS_CAPTIVE)
        return drop(at, KZ_DROPPED_CAPTIVE);
    if (meaning == KZ_STATUS_UNSURE || meaning == KZ_STATUS_REJECTED)
        return drop(at, KZ_DROPPED_NO_STATUS);
    /* Dates that nobody asked for serve only to tell a return from an earlier detection. */
    if (!kz_wants_dates(spec) && at->status.has_eradications &&
        !kz_record_period(spec, row, &record.when, &at->date_error))
        record.when = (kz_period){KZ_NO_DATE, KZ_NO_DATE};
    if (meaning == KZ_STATUS_GONE && !spec->begun_by_0_1 &&
        !kz_eradications_add(&at->eradications, &record, error))
        return false;
    return keep(at, row, record, error);
}

/* A filter on the status chooses detections, and does not undo their eradication. */
static bool read_filtered_eradication(reading *at, const kz_row *row, kz_error *error) {
    const kz_records_spec *spec = at->table.spec;
    kz_row passing = *row;
    bool eradicated = false;
    for (size_t i = 0; i < at->status.count; i++) {
        const kz_status_column *column = &at->status.columns[i];
        int filter = kz_filter_on(row, spec, kz_heading_at(row, column->place));
        eradicated |= kz_states_eradication(spec, row, column);
        if (filter >= 0 && !spec->filters[filter].bounded &&
            (kz_states_status(column->role) || column->role == KZ_COLUMN_ERADICATION))
            passing.fields[KZ_IN_FILTERS + filter] = spec->filters[filter].values[0];
    }
    if (eradicated && !kz_filters_match(&at->filters, &at->table, &passing, &eradicated))
        return false;
    if (eradicated && !kz_species_match(&at->species, &at->table, row, &eradicated))
        return false;
    if (!eradicated)
        return true;
    kz_record record = {.when = {KZ_NO_DATE, KZ_NO_DATE}};
    if (!read_place(at, row, &record))
        return false;
    if (!kz_record_period(spec, row, &record.when,
                          kz_wants_dates(spec) ? error : &at->date_error)) {
        if (kz_wants_dates(spec))
            return false;
        record.when = (kz_period){KZ_NO_DATE, KZ_NO_DATE};
    }
    return isnan(record.x) || date_drop_reason(spec, record.when) != KZ_DROP_REASONS ||
           kz_eradications_add(&at->eradications, &record, error);
}

static bool read_row(void *reader, const kz_row *row, kz_error *error) {
    reading *at = reader;
    bool passes;
    if ((at->records->rows++ == 0 && !resolve_columns(at, row)) ||
        !kz_filters_match(&at->filters, &at->table, row, &passes))
        return false;
    if (!passes)
        return drop(at, KZ_DROPPED_FILTER) &&
               (!at->status.has_eradications || at->table.spec->begun_by_0_1 ||
                read_filtered_eradication(at, row, error));
    if (!kz_species_match(&at->species, &at->table, row, &passes))
        return false;
    if (!passes)
        return drop(at, KZ_DROPPED_SPECIES);
    kz_record record = {
        .when = {KZ_NO_DATE, KZ_NO_DATE}, .gone = KZ_NO_DATE, .line = (uint32_t)row->line};
    if (!read_place(at, row, &record))
        return false;
    if (isnan(record.x))
        return drop(at, at->table.spec->find_region ? KZ_DROPPED_OFF_MAP : KZ_DROPPED_NO_PLACE);
    return (at->table.spec->places_only ? keep : read_sighting)(at, row, record, error);
}

static bool finish(reading *at, kz_error *error) {
    const kz_records_spec *spec = at->table.spec;
    kz_records *records = at->records;
    records->utm_zone = at->place.zone;
    size_t unwanted = records->dropped[KZ_DROPPED_FILTER] + records->dropped[KZ_DROPPED_SPECIES];
    if (records->rows > 0 && unwanted == records->rows &&
        !kz_refuse_doubtful(at->table.notes, error,
                            "%s: no row meets all that `filter` and `species` ask; ask for less",
                            spec->file))
        return false;
    kz_eradications_apply(&at->eradications, records);
    bool overridden = false;
    for (size_t i = 0; i < records->count && !spec->several_dates; i++) {
        kz_record *record = &records->records[i];
        bool present = kz_is_present_on(record, spec->has_until ? spec->until : INT32_MAX);
        overridden |= present != record->present;
        record->present = present;
    }
    if (overridden && at->date_error.status &&
        !kz_refuse_doubtful(at->table.notes, error,
                            "%s. Dates must tell whether a detection came before its eradication",
                            at->date_error.message))
        return false;
    if (at->place.private_used)
        kz_note(at->table.notes, KZ_WARNING,
                "%s: %zu records are placed by their private coordinates, which can be read from "
                "the result; share it only with those who may see them",
                spec->file, at->place.private_used);
    return true;
}

static bool check_words(const kz_records_spec *spec, kz_error *error) {
    for (int i = 0; i < spec->present_words.count; i++)
        if (kz_words_have(&spec->absent_words, spec->present_words.words[i]))
            return kz_refuse(error, "%s: \"%s\" is listed as both `present` and `absent`; keep one",
                             spec->file, spec->present_words.words[i]);
    for (int i = 0; i < spec->present_words.count; i++)
        if (kz_words_have(&spec->eradicated_words, spec->present_words.words[i]))
            return kz_refuse(error,
                             "%s: \"%s\" is listed as both `present` and `eradicated`; keep one",
                             spec->file, spec->present_words.words[i]);
    return spec->species || spec->synonyms.count == 0 ||
           kz_refuse(error, "%s: synonyms need a `species` to count as", spec->file);
}

static bool stop_at_row(void *found, const kz_row *row, kz_error *error) {
    (void)row;
    (void)error;
    *(bool *)found = true;
    return false;
}

bool kz_records_have_coordinates(const kz_records_spec *spec) {
    kz_column columns[] = {{"columns.lon", .usual = USUAL[KZ_IN_LON], .required = true},
                           {"columns.lat", .usual = USUAL[KZ_IN_LAT], .required = true}};
    char *crs = NULL;
    bool found = spec->lon || spec->lat;
    if (!found)
        kz_table_read(&(kz_table_source){spec->file, spec->table, &crs, spec->memory}, columns, 2,
                      stop_at_row, &found, &(kz_error){0});
    free(crs);
    return found;
}

bool kz_records_read(kz_records *records, const kz_records_spec *spec, const kz_notes *notes,
                     kz_error *error) {
    *records = (kz_records){0};
    bool dated = kz_wants_dates(spec);
    kz_column columns[KZ_MAX_COLUMNS] = {
        [KZ_IN_LON] = {"columns.lon", spec->lon, .required = true},
        [KZ_IN_LAT] = {"columns.lat", spec->lat, .required = true},
        [KZ_IN_PRESENT] = {spec->present ? "columns.present" : NULL, spec->present},
        [KZ_IN_COUNT] = {"columns.count", spec->counts.count ? spec->counts.words[0] : NULL},
        [KZ_IN_DATE] = {dated || spec->date ? "columns.date" : NULL, spec->date},
        [KZ_IN_YEAR] = {dated ? "columns.date" : NULL, spec->date ? "" : NULL},
        [KZ_IN_PRIVATE_LON] = {NULL, spec->lon ? "" : NULL},
        [KZ_IN_SPECIES] = {spec->species_column ? "columns.species" : NULL, spec->species_column},
        [KZ_IN_UNCERTAINTY] = {spec->uncertainty ? "columns.uncertainty" : NULL, spec->uncertainty},
        [KZ_IN_PUBLIC_UNCERTAINTY] = {NULL, spec->uncertainty ? "" : NULL},
        [KZ_IN_OBSCURED] = {NULL, spec->uncertainty && !*spec->uncertainty ? "" : NULL},
    };
    for (int i = KZ_IN_SCIENTIFIC_NAME; i <= KZ_IN_EPITHET && spec->species_column; i++)
        columns[i].name = i == KZ_IN_GENUS && *spec->species_column ? NULL : "";
    for (int i = KZ_IN_LON; i <= KZ_IN_PUBLIC_UNCERTAINTY && spec->find_region; i++)
        columns[i] = i == KZ_IN_LON ? (kz_column){"columns.region", spec->region, .required = true}
                                    : (kz_column){.name = ""};
    for (int i = 0; i < KZ_IN_FILTERS; i++)
        columns[i].usual = USUAL[i];
    for (int i = 0; i < spec->filter_count; i++)
        columns[KZ_IN_FILTERS + i] = (kz_column){.key = "filter", .name = spec->filters[i].column};
    int count = KZ_IN_FILTERS + spec->filter_count;
    reading at = {.table = {.spec = spec, .notes = notes, .error = error}, .records = records};
    kz_table_source source = {spec->file, spec->table, &records->crs, spec->memory};
    bool ok = check_words(spec, error) &&
              (spec->begun_by_0_1 || first_pass(&at, &source, columns, count));
    kz_records_free(records); /* the second pass gives the CRS again */
    ok = ok && kz_table_read(&source, columns, count, read_row, &at, error) && finish(&at, error);
    kz_table_summary_free(&at.table.summary);
    free(at.status.columns);
    free(at.eradications.rows);
    if (!ok)
        kz_records_free(records);
    return ok;
}
