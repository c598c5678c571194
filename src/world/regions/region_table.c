#include "world/regions/region_table.h"

#include "base/phrase.h"
#include "base/units.h"
#include "io/code_names.h"
#include "io/table/table.h"
#include "world/regions/region_lookup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KINDS                                                                                      \
    "region|state|county|province|country|district|department|municipality|canton|prefecture"
#define CODES "code|fips|geoid|statefp|nuts"

enum { MAX_COLUMNS = 256, LISTED = 8, SUGGESTED = 4 };

/* How well a column of the table names the regions. */
typedef struct {
    char heading[KZ_BARE_NAME];
    bool may_hold_codes; /* by its heading: any column of small numbers would match some */
    size_t named, numbered, texts;
    uint64_t checksum; /* of its regions, row by row */
} candidate;

typedef struct {
    const kz_region_table *table;
    const kz_notes *notes;
    kz_error *error;
    const kz_layer_spec *layer;
    kz_region_lookup lookup;
    candidate columns[MAX_COLUMNS];
    size_t column_count, rows;
    const candidate *names; /* the column that names the codes, or NULL */
    size_t unmatched;       /* rows */
    char unmatched_names[640];
    int unmatched_listed;
} reading;

static bool is_heading(const char *heading, const char *name) {
    char bare[2][KZ_BARE_NAME];
    return name && strcmp(kz_bare_name(heading, bare[0]), kz_bare_name(name, bare[1])) == 0;
}

static bool count_matches(void *reader, const kz_row *row, kz_error *error) {
    (void)error;
    reading *at = reader;
    at->column_count = row->header->count < MAX_COLUMNS ? row->header->count : MAX_COLUMNS;
    for (size_t i = 0; i < at->column_count; i++) {
        candidate *column = &at->columns[i];
        if (!at->rows) {
            kz_append(column->heading, sizeof column->heading, "%s", kz_row_field(row->header, i));
            column->may_hold_codes = (kz_mentions(column->heading, KINDS "|" CODES) ||
                                      is_heading(column->heading, at->layer->attribute) ||
                                      is_heading(column->heading, at->layer->name));
        }
        const char *text = kz_row_field(row->whole, i);
        bool is_number = kz_parse_number(text, &(double){0});
        int32_t named = is_number && !column->may_hold_codes ? KZ_NO_REGION
                                                             : kz_region_named(&at->lookup, text);
        int32_t numbered =
            column->may_hold_codes ? kz_region_numbered(&at->lookup, text) : KZ_NO_REGION;
        column->texts += *text && !is_number;
        column->named += named != KZ_NO_REGION && named != KZ_REGION_AMBIGUOUS;
        column->numbered += numbered != KZ_NO_REGION;
        column->checksum =
            column->checksum * 1000003 + (uint64_t)(numbered == KZ_NO_REGION ? named : numbered);
    }
    at->rows++;
    return true;
}

static size_t matches(const candidate *column) {
    return column->named > column->numbered ? column->named : column->numbered;
}

/* The column that matches most regions. If none does, the likeliest, for the message. */
static bool choose_column(reading *at, kz_records_spec *spec) {
    const candidate *best = NULL;
    const candidate *end = at->columns + at->column_count;
    for (const candidate *column = at->columns; column < end; column++)
        if (best ? matches(column) > matches(best) : matches(column) || column->may_hold_codes)
            best = column;
    if (!best)
        return kz_refuse(at->error,
                         "%s has no coordinates, and no column with the codes or names of \"%s\"; "
                         "name it with `columns.region`",
                         spec->file, at->layer->name);
    for (const candidate *other = best + 1; other < end; other++)
        if (matches(best) && matches(other) == matches(best) && other->checksum != best->checksum)
            return kz_refuse(at->error,
                             "%s: `%s` and `%s` could both give the regions, and they differ; "
                             "choose with `columns.region`",
                             spec->file, best->heading, other->heading);
    spec->region = best->heading;
    return true;
}

static bool survey_columns(reading *at, kz_records_spec *spec) {
    kz_column column = {"columns.region", spec->region,
                        KZ_NAMES("region", "*region", "*state", "*county", "*province", "*country",
                                 "*name", "*code", "*fips", "*year", "*date", at->layer->name,
                                 at->layer->attribute),
                        .required = true, .any_will_do = true};
    if (!spec->region && spec->date && *spec->date)
        column = (kz_column){"columns.date", spec->date, .required = true};
    kz_table_source source = {spec->file, spec->table, .memory = spec->memory};
    kz_error *error = at->error;
    if (!kz_table_read(&source, &column, 1, count_matches, at, error))
        return false;
    if (!at->rows)
        return kz_refuse(error, "%s has no rows", spec->file);
    for (size_t i = at->column_count; i-- > 0;)
        if (2 * at->columns[i].texts > at->rows &&
            !kz_mentions(at->columns[i].heading, "scientific|common|species|observer") &&
            kz_mentions(at->columns[i].heading, KINDS "|name"))
            at->names = &at->columns[i];
    return spec->region || choose_column(at, spec);
}

static void add_unmatched(reading *at, const char *text) {
    char quoted[64] = "";
    kz_append(quoted, sizeof quoted, "\"%.40s\"", text);
    at->unmatched++;
    if (strstr(at->unmatched_names, quoted) || at->unmatched_listed++ > LISTED)
        return;
    kz_append(at->unmatched_names, sizeof at->unmatched_names, "%s%s",
              at->unmatched_listed > 1 ? ", " : "", at->unmatched_listed > LISTED ? "..." : quoted);
    const kz_code_names *names = at->table->regions->names;
    kz_suggestion guess = {.typed = text};
    for (size_t i = 0; i < names->count; i++)
        kz_suggestion_offer(&guess, names->items[i].name);
    if (at->unmatched_listed <= SUGGESTED && *guess.nearest &&
        2 * (size_t)guess.distance <= strlen(text))
        kz_append(at->unmatched_names, sizeof at->unmatched_names, " (nearest: `%.40s`)",
                  guess.nearest);
}

static bool take_name(const reading *at, const kz_row *row, int32_t region) {
    const char *text = at->names ? kz_row_field(row->whole, (size_t)(at->names - at->columns)) : "";
    return !*text || !at->table->take_name || at->table->take_name(at->table->self, region, text);
}

static bool find_region(void *reader, const kz_row *row, const char *text, double *place,
                        kz_error *error) {
    reading *at = reader;
    int32_t region = kz_region_numbered(&at->lookup, text);
    region = region == KZ_NO_REGION ? kz_region_named(&at->lookup, text) : region;
    *place = region >= 0 ? (double)region : NAN;
    if (region == KZ_REGION_AMBIGUOUS)
        return kz_refuse(error,
                         "%s:%ld: several regions of \"%s\" are named \"%.100s\"; give codes",
                         row->path, row->line, at->layer->name, text);
    if (region == KZ_NO_REGION)
        add_unmatched(at, text);
    if (region < 0)
        return true;
    at->table->listed[region] = true;
    return take_name(at, row, region);
}

static bool finish(const reading *at, const kz_records_spec *spec, const kz_records *records) {
    const kz_region_codes *regions = at->table->regions;
    if (at->unmatched)
        return kz_refuse(at->error,
                         "%s: in %zu row%s, `%s` is no region that layer \"%s\" has on the grid: "
                         "%s. %s",
                         spec->file, at->unmatched, at->unmatched == 1 ? "" : "s", spec->region,
                         at->layer->name, at->unmatched_names,
                         at->lookup.count
                             ? "Spell them as the layer does, or remove the rows"
                             : "The layer has codes and no names. Give it `names` or `names_from`, "
                               "or smaller cells for regions that have none; or remove the rows");
    size_t unlisted = 0;
    for (int region = 0; region < regions->count; region++)
        unlisted += !at->table->listed[region] && regions->codes[region] > 0;
    /* A table that lists regions without a year may be silent on the others for want of data. */
    if (unlisted)
        kz_note(
            at->notes, records->dropped[KZ_DROPPED_NEVER] ? KZ_WARNING : KZ_NOTE,
            "%s has no row for %zu region%s of \"%s\", where nothing counts as found. If nobody "
            "looked there, use a layer without them",
            spec->file, unlisted, unlisted == 1 ? "" : "s", at->layer->name);
    return true;
}

bool kz_region_table_read(const kz_region_table *table, kz_records_spec spec, kz_records *records,
                          const kz_notes *notes, kz_error *error) {
    reading *at = kz_allocate(1, sizeof *at, error);
    if (!at)
        return false;
    at->table = table;
    at->notes = notes;
    at->error = error;
    at->layer = table->regions->spec;
    spec.find_region = find_region;
    spec.regions = at;
    bool ok = kz_region_lookup_open(&at->lookup, table->regions, error) &&
              survey_columns(at, &spec) && kz_records_read(records, &spec, notes, error) &&
              finish(at, &spec, records);
    kz_region_lookup_close(&at->lookup);
    free(at);
    return ok;
}
