#include "io/records/record_columns.h"

#include "io/records/record_uncertainty.h"
#include "io/records/species_names.h"
#include "io/records/status_words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

#define TAXA                                                                                        \
    "species|spp|sp|spec|taxon|taxa|art|artname|espece|espèce|especie|espécie|specie|soort|laji|" \
    "gatunek|scientific|sci|latin|binomial|vernacular|common"
#define PESTS "pest|pests|organism|weed|weeds|pathogen|disease|insect|invasive|invader|target"
/* Headings that end so name the species only if no other does: a plant may be a host. */
#define KINDS "species|spp|taxon|plant|animal|mammal|bird|fish|mosquito|tick"
#define GRADES "low|medium|high|mild|moderate|severe|light|heavy"
#define CODES "code|cd|id|symbol|abbr|abbreviation|alpha|eppo"
#define NAMINGS                                                                                    \
    "name|names|nom|nombre|of|de|the|full|english|alien|found|observed|identified|seen|caught|"    \
    "recorded|list|type"
/* Headings over names that are not those of the recorded species. */
#define NOT_THE_SPECIES                                                                            \
    "host|hosts|wirt|hôte|hote|tree|crop|prey|predator|parasitoid|biocontrol|associated|bait|"    \
    "lure|substrate|vegetation|dominant|canopy|habitat|hábitat|site|place|locality|location|"     \
    "observer|method|note|notes|remarks|comment|comments|description|field|trap|status|other|non"

#define DATES "date|dt|datum|fecha|timestamp|datetime"
#define YEARS "year|yr|yyyy|jahr|année|annee|año|ano|anno|jaar|season"
#define FINDS "detected|detection|found|record|recorded|seen|sighting|observed|report|reported"
#define ERADICATIONS "eradicated|eradication|extirpated|failed|extinct"
/* What may be done long after a sighting. */
#define CONTROL "treated|treatment|removed|removal|control|controlled|sprayed|destroyed|planted"
#define DATA_ENTRY                                                                                 \
    "created|creation|modified|updated|update|edit|edited|entered|entry|upload|uploaded|"          \
    "submitted|identified|verified|reviewed|interpreted|crawled|parsed|download|downloaded|"       \
    "export|exported|accessed|published"
#define NOT_YEARS                                                                                  \
    "id|fid|objectid|no|number|code|site|plot|trap|elevation|elev|altitude|alt|m|ft|area|count|"   \
    "distance|time"

enum { FIRST_YEAR = 1700, LAST_YEAR = 2100, ZONES = 60 };

/* The column that was found by its name, unless that is blank throughout. */
static const kz_column_summary *named(const kz_table_summary *summary, int role) {
    for (size_t place = 0; place < summary->count; place++)
        if (summary->columns[place].asked == role && summary->columns[place].count > 0)
            return &summary->columns[place];
    return NULL;
}

static bool is_unassigned(const kz_column_summary *column) {
    return column->count > 0 && (column->asked < 0 || column->asked >= KZ_IN_FILTERS);
}

static bool is_name(const char *value) {
    return !isdigit((unsigned char)*value) &&
           kz_status_word_of(value).meaning == KZ_STATUS_UNKNOWN &&
           !kz_spells(value, "|none|nil|nothing|clean|clear|empty|" GRADES);
}

enum { BY_CONTENT = 1, BY_KIND = 2, BY_HEADING = 4 };

/* How sure it is that the column names each row's species: a sum of the above. */
static int species_signs(const kz_column_summary *column) {
    kz_phrase heading = kz_phrase_of(column->heading);
    if (!is_unassigned(column) || kz_phrase_count(&heading, NOT_THE_SPECIES))
        return 0;
    int names = 0;
    int binomials = 0;
    for (int i = 0; i < column->count; i++) {
        names += is_name(column->values[i]);
        binomials += kz_looks_like_binomial(column->values[i]);
    }
    bool coded = kz_phrase_count(&heading, CODES) > 0;
    bool titled = kz_phrase_count(&heading, TAXA "|" PESTS) &&
                  kz_phrase_count(&heading, TAXA "|" PESTS "|" CODES "|" NAMINGS) == heading.count;
    /* Darwin Core's organismID is that of one animal. */
    if (kz_phrase_count(&heading, "id") && !kz_phrase_count(&heading, TAXA))
        titled = false;
    /* One name among absences is left to be read as a status. */
    if (names < 2 && names < column->count)
        return titled && coded && kz_holds_numbers(column) ? BY_HEADING : 0;
    bool kind = heading.count > 0 && kz_is_among(heading.words[heading.count - 1], KINDS);
    return (titled ? BY_HEADING : kind * BY_KIND) + (2 * binomials > names ? BY_CONTENT : 0);
}

static void find_species(const kz_record_table *table, kz_column *columns) {
    const kz_table_summary *summary = &table->summary;
    for (int role = KZ_IN_SPECIES; role <= KZ_IN_COMMON_NAME; role++)
        if (named(summary, role))
            return;
    if (table->spec->species_column || named(summary, KZ_IN_EPITHET))
        return;
    int role = KZ_IN_SPECIES;
    for (int signs = BY_HEADING + BY_CONTENT; signs > 0; signs--)
        for (size_t place = 0; place < summary->count; place++) {
            /* A second column may give the same species another name. */
            bool wanted =
                role == KZ_IN_SPECIES || (role == KZ_IN_COMMON_NAME && signs >= BY_HEADING);
            if (wanted && species_signs(&summary->columns[place]) == signs) {
                columns[role].place = place + 1;
                role += KZ_IN_COMMON_NAME - KZ_IN_SPECIES;
            }
        }
}

static bool is_year(const char *value) {
    long year = strtol(value, NULL, 10);
    return strspn(value, DIGITS) == 4 && (!value[4] || strcmp(value + 4, ".0") == 0) &&
           year >= FIRST_YEAR && year <= LAST_YEAR;
}

/* 03/04/15, which only a `date_format` can read. */
static bool has_three_parts(const char *value) {
    char mark = value[strspn(value, DIGITS)];
    for (int part = 0; part < 3; part++) {
        size_t digits = strspn(value, DIGITS);
        if (part == 2)
            return (digits == 2 || digits == 4) && (!value[digits] || value[digits] == ' ');
        if (part == 1 && digits == 0 && isalpha((unsigned char)*value) && strlen(value) > 3)
            digits = 3;
        else if (digits < 1 || digits > 2)
            return false;
        if (!mark || !strchr("/-.", mark) || value[digits] != mark)
            return false;
        value += digits + 1;
    }
    return false;
}

static bool is_date(const char *value, const char *format) {
    kz_period when;
    if (!kz_parse_date(value, format, &when))
        return has_three_parts(value);
    int year = kz_civil_of(when.first).year;
    return year >= FIRST_YEAR && year <= LAST_YEAR;
}

typedef enum { NO_DATES, MAYBE_DATES, HOLDS_YEARS, HOLDS_DATES } dating;

static dating dating_of(const kz_column_summary *column, const kz_records_spec *spec) {
    const char *format = spec->date_format;
    bool part = column->count > 0 && (column->asked == KZ_IN_MONTH || column->asked == KZ_IN_DAY);
    /* `First detected` ends like a status. */
    bool status = column->asked == KZ_IN_PRESENT && !spec->present && kz_wants_dates(spec);
    if (!(is_unassigned(column) || part || status) || kz_mentions(column->heading, ERADICATIONS))
        return NO_DATES;
    int years = 0;
    int dates = 0;
    int serials = 0; /* days of a spreadsheet, or seconds since 1970 */
    for (int i = 0; i < column->count; i++) {
        years += is_year(column->values[i]);
        dates += is_year(column->values[i]) || is_date(column->values[i], format);
        serials += strspn(column->values[i], DIGITS) >= 5;
    }
    bool titled =
        kz_mentions(column->heading, DATES "|" YEARS) ||
        (kz_mentions(column->heading, "first|earliest") && kz_mentions(column->heading, FINDS));
    if (2 * dates <= column->count)
        return titled && (dates > 0 || serials == column->count) ? MAYBE_DATES : NO_DATES;
    if (kz_mentions(column->heading, CONTROL "|" DATA_ENTRY))
        return MAYBE_DATES;
    if (!titled && (years == dates || serials == dates))
        return dates < column->count || kz_mentions(column->heading, NOT_YEARS) ? NO_DATES
                                                                                : MAYBE_DATES;
    return years == dates ? HOLDS_YEARS : HOLDS_DATES;
}

static bool find_dates(const kz_record_table *table, kz_column *columns) {
    const kz_records_spec *spec = table->spec;
    const kz_table_summary *summary = &table->summary;
    const kz_column_summary *year = named(summary, KZ_IN_YEAR);
    /* `Eradication year` ends like the year of a sighting. */
    if (year && kz_mentions(year->heading, ERADICATIONS "|extirpation|destruction")) {
        columns[KZ_IN_YEAR].name = "";
        year = NULL;
    }
    if (spec->date || named(summary, KZ_IN_DATE) || year || named(summary, KZ_IN_END_DATE) ||
        named(summary, KZ_IN_END_YEAR))
        return true;
    dating best = NO_DATES;
    size_t places[2] = {0};
    for (size_t place = 0; place < summary->count; place++) {
        dating holds = dating_of(&summary->columns[place], spec);
        if (holds > best) {
            best = holds;
            places[0] = places[1] = place;
        } else if (holds == best) {
            places[1] = place;
        }
    }
    bool several = places[0] != places[1];
    if (best > MAYBE_DATES && !several)
        columns[best == HOLDS_YEARS ? KZ_IN_YEAR : KZ_IN_DATE].place = places[0] + 1;
    else if (best != NO_DATES && kz_wants_dates(spec))
        return kz_refuse(table->error,
                         "%s: `%s%s%s` may hold the dates of the sightings. Name the column with "
                         "`columns.date` (--column date=NAME), or set that to \"\" if none does",
                         spec->file, summary->columns[places[0]].heading, several ? "` or `" : "",
                         several ? summary->columns[places[1]].heading : "");
    return true;
}

static void find_uncertainty(const kz_record_table *table, kz_column *columns) {
    const kz_table_summary *summary = &table->summary;
    int role = named(summary, KZ_IN_UNCERTAINTY) ? KZ_IN_PRECISION : KZ_IN_UNCERTAINTY;
    for (size_t place = 0; place < summary->count && !table->spec->uncertainty; place++)
        if (role <= KZ_IN_PRECISION && is_unassigned(&summary->columns[place]) &&
            kz_states_uncertainty(&summary->columns[place]))
            columns[role++].place = place + 1;
}

/* Beside plain eastings, zones 1, 2 and 3 are more likely those of a survey. */
static bool holds_utm_zones(const kz_column_summary *column, bool beside_utm) {
    long least = ZONES;
    long most = 0;
    for (int i = 0; i < column->count; i++) {
        char *band;
        long zone = strtol(column->values[i], &band, 10);
        if (zone < (beside_utm ? 1 : 10) || zone > ZONES || strlen(band) > 2)
            return false;
        least = zone < least ? zone : least;
        most = zone > most ? zone : most;
    }
    return beside_utm || most - least <= 1;
}

static void find_zone(const kz_record_table *table, kz_column *columns) {
    const kz_table_summary *summary = &table->summary;
    const kz_column_summary *x = named(summary, KZ_IN_LON);
    if (!x || named(summary, KZ_IN_UTM_ZONE))
        return;
    bool utm = kz_mentions(x->heading, "utm|utme|utmx");
    bool eastings = !table->spec->crs && kz_mentions(x->heading, "easting");
    for (size_t place = 0; place < summary->count; place++) {
        const kz_column_summary *column = &summary->columns[place];
        bool titled = kz_mentions(column->heading, "utm|mga");
        if (is_unassigned(column) && (titled || utm || eastings) &&
            (titled ? kz_mentions(column->heading, "zone|zona|huso")
                    : kz_spells(column->heading, "zone|zona|huso|gridzone")) &&
            holds_utm_zones(column, titled || utm))
            columns[KZ_IN_UTM_ZONE].place = place + 1;
    }
}

bool kz_record_columns_find(const kz_record_table *table, kz_column columns[KZ_MAX_COLUMNS]) {
    find_species(table, columns);
    find_uncertainty(table, columns);
    find_zone(table, columns);
    return find_dates(table, columns);
}
