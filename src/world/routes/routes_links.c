/* From a table of shipments to departures. */
#include "base/phrase.h"
#include "geo/places.h"
#include "io/table/column_summary.h"
#include "io/table/table.h"
#include "world/routes/routes.h"

#include <ctype.h>
#include <stdlib.h>

enum { FROM_X, FROM_Y, TO_X, TO_Y, WEIGHT, COLUMNS };
enum { MAX_LINKS = 50000000 };

/* Sums of weights must stay finite. */
static const double MAX_WEIGHT = 1e100;

#define AXIS(end, x, lon, longitude) end longitude, end lon, end x, longitude end, lon end, x end
#define EASTING(end) AXIS(end, "x", "lon", "longitude"), end "long", end "lng"
#define NORTHING(end) AXIS(end, "y", "lat", "latitude")
#define ORIGIN(axis) axis("from"), axis("origin"), axis("orig"), axis("source"), axis("start")
#define DESTINATION(axis) axis("to"), axis("destination"), axis("dest"), axis("target"), axis("end")

static const char *const *const USUAL[COLUMNS] = {
    [FROM_X] = KZ_NAMES(ORIGIN(EASTING), "x1", "lon1"),
    [FROM_Y] = KZ_NAMES(ORIGIN(NORTHING), "y1", "lat1"),
    [TO_X] = KZ_NAMES(DESTINATION(EASTING), "x2", "lon2"),
    [TO_Y] = KZ_NAMES(DESTINATION(NORTHING), "y2", "lat2"),
    [WEIGHT] = KZ_NAMES("weight", "shipments", "amount", "volume", "quantity", "flow", "trips",
                        "count", "tonnes", "tons", "probability", "weight_kg", "weight_t",
                        "weight_tonnes", "tonnage", "traffic", "*weight", "*shipments", "*volume",
                        "*trips", "*tonnes", "*tons"),
};

typedef struct {
    const kz_links_spec *spec;
    const char *replaced_crs;
    const kz_notes *notes;
    double (*links)[COLUMNS];
    size_t count, room;
    size_t rows, blank;
    bool lonlat, doubted;
} reading;

static void note_columns(reading *at, const kz_row *row) {
    const char *const *headings = row->headings;
    char bare[KZ_BARE_NAME];
    kz_bare_name(headings[FROM_Y], bare);
    at->lonlat = strstr(bare, "lat") != NULL;
    char weights[256] = "no column of weights was found, so all count alike";
    if (headings[WEIGHT]) {
        *weights = 0;
        kz_append(weights, sizeof weights, "`%s` is the weight", headings[WEIGHT]);
    }
    kz_note(at->notes, KZ_NOTE, "%s: links go from `%s`, `%s` to `%s`, `%s`; %s", row->path,
            headings[FROM_X], headings[FROM_Y], headings[TO_X], headings[TO_Y], weights);
}

/* Links count alike only if the table has no numbers that could say otherwise. */
static bool check_weights(reading *at, const kz_row *row, kz_error *error) {
    if (row->headings[WEIGHT] || at->spec->weight)
        return true;
    for (size_t place = 0; place < row->header->count && !at->doubted; place++) {
        const char *heading = kz_heading_at(row, place);
        const char *field = kz_text_at(row, place);
        at->doubted = *heading && isdigit((unsigned char)*field) &&
                      !field[strspn(field, "0123456789.,eE+")] &&
                      !kz_is_asked_for(row, place, WEIGHT) &&
                      !kz_mentions(heading, "id|fid|objectid|index|row|link|route|code|zip|fips|"
                                            "from|to|origin|destination|year|month|day|date|time|"
                                            "distance|dist|length|km|x|y|z|lon|lat");
        if (at->doubted)
            return kz_refuse_doubtful(at->notes, error,
                                      "%s: `%s` may be the weight of each link. If so, name it "
                                      "with `links.columns.weight`; if all count alike, set that "
                                      "to \"\"",
                                      row->path, heading);
    }
    return true;
}

static bool keep(reading *at, const double link[COLUMNS], kz_error *error) {
    if (at->count == MAX_LINKS)
        return kz_refuse(error, "%s has more than %d links; add up those between the same places",
                         at->spec->file, MAX_LINKS);
    if (at->count == at->room) {
        at->room = 2 * at->room + 256;
        void *larger = realloc(at->links, at->room * sizeof *at->links);
        if (!larger)
            return kz_fail(error, "out of memory while reading %s", at->spec->file);
        at->links = larger;
    }
    memcpy(at->links[at->count++], link, sizeof *at->links);
    return true;
}

static bool read_row(void *reader, const kz_row *row, kz_error *error) {
    reading *at = reader;
    if (at->rows++ == 0)
        note_columns(at, row);
    if (!check_weights(at, row, error))
        return false;
    double link[COLUMNS] = {[WEIGHT] = 1};
    bool blank = false;
    for (int i = 0; i < COLUMNS; i++) {
        if (row->headings[i] && !kz_row_number(row, i, &link[i], error))
            return false;
        blank |= isnan(link[i]);
    }
    if (row->decimal_comma && row->headings[WEIGHT] &&
        kz_could_be_thousands(row->fields[WEIGHT], '.'))
        return kz_row_refuse(row, WEIGHT,
                             "the point could mark decimals or thousands; write decimals "
                             "with a comma here, and thousands with nothing",
                             error);
    if (link[WEIGHT] < 0 || link[WEIGHT] > MAX_WEIGHT)
        return kz_row_refuse(row, WEIGHT, "is no weight; give the amount shipped, from 0 up",
                             error);
    at->blank += blank;
    return blank || link[WEIGHT] == 0 || keep(at, link, error);
}

/* Both ends are placed together, so that they are read in the same way. */
static bool make_departures(const reading *at, const kz_grid *grid, kz_departure *departures,
                            size_t *count, kz_error *error) {
    size_t points = 2 * at->count;
    double *x = kz_allocate(points, 2 * sizeof *x, error);
    if (!x)
        return false;
    double *y = x + points;
    for (size_t i = 0; i < points; i++) {
        x[i] = at->links[i / 2][i % 2 ? TO_X : FROM_X];
        y[i] = at->links[i / 2][i % 2 ? TO_Y : FROM_Y];
    }
    const char *crs = !at->spec->crs && at->lonlat ? KZ_LON_LAT : at->spec->crs;
    bool ok =
        kz_places_project(&(kz_places){x, y, points, crs, at->spec->file,
                                       at->spec->from_x && at->spec->from_y, at->replaced_crs},
                          grid, at->notes, error);
    for (size_t i = 0; ok && i < points; i += 2) {
        departures[*count] =
            (kz_departure){kz_route_cell(grid, x[i], y[i]), at->links[i / 2][WEIGHT],
                           kz_route_cell(grid, x[i + 1], y[i + 1])};
        *count += departures[*count].cell >= 0;
    }
    free(x);
    return ok;
}

static bool report_rows_used(const reading *at, const kz_departure *departures, size_t count,
                             kz_error *error) {
    size_t leaving = 0;
    for (size_t i = 0; i < count; i++)
        leaving += departures[i].target < 0;
    char text[512] = "";
    kz_append(text, sizeof text, "%zu of %zu links used", count, at->rows);
    const size_t counts[] = {leaving, at->blank, at->rows - at->blank - at->count,
                             at->count - count};
    const char *const what[] = {"of them end off the map", "dropped for a blank field",
                                "dropped for a weight of 0", "dropped for a start off the map"};
    for (int i = 0; i < 4; i++)
        if (counts[i])
            kz_append(text, sizeof text, "; %zu %s", counts[i], what[i]);
    if (count == 0)
        return kz_refuse(error, "%s: %s. Check its columns and its `crs`", at->spec->file, text);
    kz_note(at->notes, KZ_NOTE, "%s: %s", at->spec->file, text);
    return true;
}

bool kz_links_read(kz_lookup *table, const kz_links_spec *spec, const kz_world *world,
                   const kz_notes *notes, kz_error *error) {
    const kz_column columns[COLUMNS] = {
        {"links.columns.from_x", spec->from_x, USUAL[FROM_X], .required = true},
        {"links.columns.from_y", spec->from_y, USUAL[FROM_Y], .required = true},
        {"links.columns.to_x", spec->to_x, USUAL[TO_X], .required = true},
        {"links.columns.to_y", spec->to_y, USUAL[TO_Y], .required = true},
        {"links.columns.weight", spec->weight, USUAL[WEIGHT], .required = false},
    };
    reading at = {.spec = spec, .replaced_crs = world->replaced_crs, .notes = notes};
    kz_departure *departures = NULL;
    size_t count = 0;
    kz_table_source source = {.path = spec->file, .memory = world->scenario->memory};
    if (kz_table_read(&source, columns, COLUMNS, read_row, &at, error))
        departures = kz_allocate(at.count, sizeof *departures, error);
    bool ok = departures && make_departures(&at, &world->grid, departures, &count, error) &&
              report_rows_used(&at, departures, count, error) &&
              kz_routes_tabulate(table, departures, count, 0, error);
    free(departures);
    free(at.links);
    return ok;
}
