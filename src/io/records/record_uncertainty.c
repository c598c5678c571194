#include "io/records/record_uncertainty.h"

#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define MEASURES "uncertainty|uncert|accuracy|acc|hacc|precision|genauigkeit|précision|precisión"
#define PLACES                                                                                     \
    "coordinate|coordinates|coord|coords|gps|gnss|horizontal|horiz|hor|h|position|positional|pos|" \
    "positioning|location|locational|loc|spatial|geo|geographic|georeference|xy|point|fix|grid"
#define FILLERS "radius|error|err|estimated|est|max|maximum|in|of|the|decimal|value|distance"
#define METRES "m|metre|metres|meter|meters"
#define KILOMETRES "km|kilometre|kilometres|kilometer|kilometers"
#define FEET "ft|feet|foot"
#define MILES "mi|mile|miles"
#define DEGREES "deg|degree|degrees|dd|°"
#define UNITS METRES "|" KILOMETRES "|" FEET "|" MILES "|" DEGREES

static const double METRES_PER_DEGREE = 111200;
/* iNaturalist puts an obscured point anywhere in the true one's box of this side. */
static const double OBSCURED_DEGREES = 0.2;

/* Of "±5 m", "<100" or "10-100 m", the number that is the radius, with its unit. */
static const char *radius_in(const char *text) {
    text += strspn(text, "<>=~ ");
    if (strncmp(text, "±", strlen("±")) == 0)
        text += strlen("±");
    else if (strncmp(text, "+/-", 3) == 0)
        text += 3;
    size_t digits = strspn(text, "0123456789. ");
    text += digits && text[digits] == '-' ? digits + 1 : 0;
    return text + strspn(text, " ");
}

static bool has_own_unit(const char *text) {
    return *text && isalpha((unsigned char)text[strlen(text) - 1]);
}

static bool is_unknown(const char *text) {
    return kz_spells(text, "|unknown|notrecorded");
}

/* With `gpsaccuracy` as two words. */
static kz_phrase words_of(const char *heading) {
    for (size_t length = 1; length < strlen(heading); length++) {
        char spaced[KZ_BARE_NAME] = "";
        kz_append(spaced, sizeof spaced, "%.*s %s", (int)length, heading, heading + length);
        kz_phrase name = kz_phrase_of(spaced);
        if (kz_is_among(name.words[0], PLACES) && kz_is_among(name.words[1], MEASURES))
            return name;
    }
    return kz_phrase_of(heading);
}

bool kz_states_uncertainty(const kz_column_summary *column) {
    kz_phrase name = words_of(column->heading);
    bool measure = kz_phrase_count(&name, MEASURES) || (kz_phrase_count(&name, "error|err") &&
                                                        kz_phrase_count(&name, PLACES "|" UNITS));
    int known = kz_phrase_count(&name, MEASURES "|" PLACES "|" FILLERS "|" UNITS "|±|68|95");
    int lengths = 0;
    for (int i = 0; i < column->count; i++)
        lengths += isdigit((unsigned char)*radius_in(column->values[i])) &&
                   !strchr(column->values[i], '%');
    return measure && known == name.count && !strchr(column->heading, '%') && lengths > 0 &&
           2 * lengths >= column->count;
}

static double unit_named_in(const char *heading) {
    static const struct {
        const char *words;
        double metres;
    } LENGTHS[] = {{KILOMETRES, 1000}, {FEET, 0.3048}, {MILES, 1609.344}, {METRES, 1}};
    for (size_t i = 0; i < sizeof LENGTHS / sizeof *LENGTHS; i++)
        if (kz_mentions(heading, LENGTHS[i].words))
            return LENGTHS[i].metres;
    return 0;
}

static double largest_of(const kz_column_summary *column) {
    double largest = 0;
    for (int i = 0; i < column->count; i++) {
        double number;
        if (kz_parse_number(column->values[i], &number))
            largest = fmax(largest, number);
        else if (strncmp(column->values[i], "0,", 2) != 0 && !is_unknown(column->values[i]))
            return INFINITY;
    }
    return largest;
}

kz_uncertainty_units kz_uncertainty_units_of(const kz_record_table *table, const kz_row *row) {
    kz_uncertainty_units units = {0};
    for (size_t place = 0; place < table->summary.count; place++)
        for (int i = 0; i < 2; i++) {
            const char *heading = row->headings[KZ_IN_UNCERTAINTY + i];
            const kz_column_summary *column = &table->summary.columns[place];
            if (!heading || strcmp(heading, kz_heading_at(row, place)) != 0)
                continue;
            double largest = largest_of(column);
            units.metres[i] = unit_named_in(heading);
            units.fractions[i] = largest < 1;
            /* Darwin Core's term is in degrees, and once was in metres. */
            units.degrees[i] =
                kz_mentions(heading, DEGREES) || (kz_spells(heading, "coordinateprecision") &&
                                                  (largest < 1 || row->headings[KZ_IN_DOWNLOAD]));
            /* Databases and phones give these in metres. */
            bool usual =
                column->asked == KZ_IN_UNCERTAINTY || kz_spells(heading, "horizontalaccuracy|hacc");
            if (units.metres[i] == 0 && usual)
                units.metres[i] = 1;
        }
    return units;
}

/* NaN if there is none. `metres` tells whether it states its own unit. */
static bool read_radius(const kz_row *row, int column, double *radius, bool *metres,
                        kz_error *error) {
    const char *text = radius_in(kz_record_field(row, column));
    *radius = NAN;
    *metres = has_own_unit(text) && kz_parse_distance(text, radius);
    if (*metres || is_unknown(text) || kz_parse_number(text, radius) ||
        kz_row_number(row, column, radius, error))
        return true;
    kz_append(error->message, sizeof error->message,
              "; or set `columns.uncertainty` to \"\" to take every place as exact");
    return false;
}

bool kz_record_uncertainty(const kz_uncertainty_units *units, const kz_row *row, bool lonlat,
                           bool private, kz_record *record, kz_error *error) {
    double diagonal = METRES_PER_DEGREE * hypot(1, lonlat ? cos(record->y * M_PI / 180) : 1);
    bool public = *kz_record_field(row, KZ_IN_PUBLIC_UNCERTAINTY) && !private;
    double most = 0;
    double radius;
    bool metres;
    if (public && !read_radius(row, KZ_IN_PUBLIC_UNCERTAINTY, &most, &metres, error))
        return false;
    for (int i = 0; i < 2 && !public; i++) {
        /* A stated uncertainty includes the rounding of the coordinates. */
        if (!row->headings[KZ_IN_UNCERTAINTY + i] || (units->degrees[i] && most > 0))
            continue;
        if (!read_radius(row, KZ_IN_UNCERTAINTY + i, &radius, &metres, error))
            return false;
        if (!metres && units->degrees[i]) {
            bool rounding = kz_mentions(row->headings[KZ_IN_UNCERTAINTY + i], "precision");
            /* Some publishers write 1 for a metre, beside coordinates that are not rounded. */
            if (rounding && radius >= 1 && fmod(record->x, 0.5) != 0)
                continue;
            radius *= rounding ? diagonal / 2 : METRES_PER_DEGREE;
        } else if (!metres && units->metres[i] > 0) {
            radius *= units->metres[i];
        } else if (!metres && radius > 0) {
            record->unitless = true;
        }
        most = fmax(most, radius);
    }
    if (!public && !private && kz_spells(kz_record_field(row, KZ_IN_OBSCURED), "true|t|yes|1"))
        most = fmax(most, OBSCURED_DEGREES * diagonal);
    record->uncertainty = most > 0 ? (float)most : 0;
    return true;
}
