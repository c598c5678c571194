#include "io/records/record_place.h"

#include "base/units.h"
#include "io/records/degrees.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const HEMISPHERES[2] = {"EW", "NS"};

static bool is_on_axis(char hemisphere, int axis) {
    return hemisphere && strchr(HEMISPHERES[axis], hemisphere);
}

/* "Longitude (°W)" and `lat_s`; not "Longitude (E/W)". */
static char hemisphere_in(const char *text, int axis) {
    char plain[KZ_BARE_NAME] = "";
    for (; *text; text++)
        kz_append(plain, sizeof plain, "%c", (unsigned char)*text < 128 ? *text : ' ');
    kz_phrase phrase = kz_phrase_of(plain);
    char found = 0;
    for (int i = 0; i < phrase.count; i++) {
        char hemisphere = kz_hemisphere_of(phrase.words[i]);
        if (kz_is_among(phrase.words[i], "ne|nw|se|sw"))
            hemisphere = kz_hemisphere_of((char[]){phrase.words[i][1 - axis], '\0'});
        if (kz_is_among(phrase.words[i], "northern|southern|eastern|western"))
            hemisphere = kz_hemisphere_of((char[]){phrase.words[i][0], '\0'});
        if (is_on_axis(hemisphere, axis) && found && found != hemisphere)
            return 0;
        if (is_on_axis(hemisphere, axis))
            found = hemisphere;
    }
    return found;
}

static bool names_hemispheres(const kz_record_table *table, const kz_row *row, size_t place,
                              int axis) {
    static const char *const NAMES[2] = {"lon|long|lng|longitude|ew|we", "lat|latitude|ns|sn"};
    static const char *const WORDS[2] = {"e|w|east|west", "n|s|north|south"};
    const kz_column_summary *column = &table->summary.columns[place];
    const char *heading = kz_heading_at(row, place);
    bool holds = false;
    for (int i = 0; i < column->count; i++)
        holds |= strlen(column->values[i]) <= strlen("southern") &&
                 hemisphere_in(column->values[i], axis);
    if (!holds || kz_is_asked_for(row, place, KZ_IN_FILTERS) || kz_holds_numbers(column))
        return false;
    if (kz_mentions(heading, "hemisphere|hemi|hem"))
        return true;
    if (!kz_holds_only(column, WORDS[axis]))
        return false;
    bool follows = place > 0 && strcmp(kz_heading_at(row, place - 1), row->headings[axis]) == 0;
    return kz_mentions(heading, NAMES[axis]) || kz_spells(heading, NAMES[axis]) ||
           kz_spells(heading, "eastwest|northsouth|eorw|nors") ||
           (follows && kz_spells(heading, "|dir|direction|ref|h|dir1|dir2"));
}

kz_place_columns kz_place_columns_of(const kz_record_table *table, const kz_row *row, bool lonlat) {
    kz_place_columns columns = {
        .lonlat = lonlat, .column = {-1, -1}, .units = kz_uncertainty_units_of(table, row)};
    for (int axis = 0; axis < 2 && table->summary.count > 0; axis++) {
        columns.hemisphere[axis] = hemisphere_in(row->headings[axis], axis);
        for (size_t place = 0; place < table->summary.count; place++)
            if (columns.column[axis] < 0 && names_hemispheres(table, row, place, axis))
                columns.column[axis] = (long)place;
    }
    return columns;
}

/* Minutes and seconds may have columns of their own, beside whole degrees. */
static bool add_minutes(const kz_row *row, int axis, kz_degrees *degrees, kz_error *error) {
    const int columns[] = {KZ_IN_LON_MINUTES + axis, KZ_IN_LON_SECONDS + axis};
    if (degrees->size != floor(degrees->size))
        return true;
    for (int i = 0; i < 2; i++) {
        double number;
        if (!kz_row_number(row, columns[i], &number, error))
            return false;
        if (number < 0 || number > 60)
            return kz_row_refuse(row, columns[i], "must be from 0 to 60", error);
        degrees->size += isnan(number) ? 0 : number / pow(60, i + 1);
    }
    return true;
}

static bool read_degrees(kz_record_table *table, const kz_place_columns *columns, const kz_row *row,
                         int column, double *number) {
    int axis = column % 2;
    kz_degrees degrees = {0};
    if (kz_parse_number(row->fields[column], number))
        degrees = (kz_degrees){fabs(*number), signbit(*number) != 0, 0};
    else if (!kz_parse_degrees(row->fields[column], &degrees))
        return kz_row_refuse(row, column, "must be degrees, like -75.25 or 75°15'00\"W",
                             table->error);
    if (degrees.hemisphere && !is_on_axis(degrees.hemisphere, axis))
        return kz_row_refuse(
            row, column,
            "is of the other axis, so longitude and latitude seem to be swapped; "
            "exchange them with `columns.lon` and `columns.lat` (--column lon=NAME)",
            table->error);
    if (column == axis && table->summary.count && !add_minutes(row, axis, &degrees, table->error))
        return false;
    char beside = hemisphere_in(
        columns->column[axis] < 0 ? "" : kz_text_at(row, (size_t)columns->column[axis]), axis);
    char stated = (char)(degrees.hemisphere ? degrees.hemisphere : beside);
    char hemisphere = (char)(stated ? stated : columns->hemisphere[axis]);
    bool below = hemisphere == 'W' || hemisphere == 'S';
    *number = below || degrees.negative ? -degrees.size : degrees.size;
    if ((beside && beside != stated) || (stated && degrees.negative && !below))
        return kz_refuse_doubtful_row(
            table, row,
            "%s = \"%.100s\": its sign or letter contradicts the hemisphere %c; "
            "correct one of them",
            row->headings[column], row->fields[column], beside ? beside : stated);
    return hemisphere || degrees.negative || columns->column[axis] < 0 ||
           kz_refuse_doubtful_row(table, row, "`%s` names no hemisphere here; write %c or %c",
                                  kz_heading_at(row, (size_t)columns->column[axis]),
                                  HEMISPHERES[axis][0], HEMISPHERES[axis][1]);
}

static bool check_degrees(const kz_row *row, int lon, kz_record *record, kz_error *error) {
    if (fabs(record->y) > 90 && fabs(record->y) <= 360 && fabs(record->x) <= 90)
        return kz_row_refuse(
            row, lon + 1,
            "is no latitude, so longitude and latitude seem to be swapped; "
            "exchange them with `columns.lon` and `columns.lat` (--column lon=NAME)",
            error);
    if (fabs(record->y) > 90 || fabs(record->x) > 360)
        return kz_row_refuse(row, fabs(record->y) > 90 ? lon + 1 : lon,
                             "is not in degrees; give the records a `crs`, or leave an unknown "
                             "place blank",
                             error);
    if (record->x == 0 && record->y == 0) /* what databases hold for "unknown" */
        record->x = NAN;
    return true;
}

/* One `crs` cannot serve the eastings of two zones. */
static bool check_zone(kz_record_table *table, kz_place_columns *columns, const kz_row *row) {
    const char *text = kz_record_field(row, KZ_IN_UTM_ZONE);
    long zone = strtol(text + strcspn(text, "0123456789"), NULL, 10);
    if (zone < 1 || zone > 60)
        return true;
    if (!columns->zone)
        columns->zone = (int)zone;
    return zone == columns->zone ||
           kz_refuse_doubtful_row(
               table, row,
               "%s = \"%.100s\", but earlier rows are in zone %d; read each zone by "
               "itself, with a `filter` and its `crs`",
               row->headings[KZ_IN_UTM_ZONE], text, columns->zone);
}

bool kz_record_place(kz_record_table *table, kz_place_columns *columns, const kz_row *row,
                     kz_record *record) {
    bool private = table->spec->private_coordinates && *kz_record_field(row, KZ_IN_PRIVATE_LON) &&
                   *kz_record_field(row, KZ_IN_PRIVATE_LAT);
    int lon = private ? KZ_IN_PRIVATE_LON : KZ_IN_LON;
    record->x = NAN;
    if (!*row->fields[lon] || !*row->fields[lon + 1])
        return true;
    private |= kz_mentions(row->headings[KZ_IN_LON], "private");
    columns->private_used += private;
    bool ok = columns->lonlat ? read_degrees(table, columns, row, lon, &record->x) &&
                                    read_degrees(table, columns, row, lon + 1, &record->y) &&
                                    check_degrees(row, lon, record, table->error)
                              : kz_row_number(row, lon, &record->x, table->error) &&
                                    kz_row_number(row, lon + 1, &record->y, table->error) &&
                                    check_zone(table, columns, row);
    return ok && (table->spec->begun_by_0_1 ||
                  kz_record_uncertainty(&columns->units, row, columns->lonlat, private, record,
                                        table->error));
}
