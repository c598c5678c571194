#include "io/status_columns.h"

#include <string.h>

/* Words of a heading that make it one about something else than the species' presence. */
#define OTHER_THINGS                                                                               \
    "host|hosts|photo|photos|image|images|picture|media|video|sound|voucher|coordinate|"           \
    "coordinates|gps|geospatial|georeference|geoprivacy|private|flower|flowers|flowering|fruit|"   \
    "fruits|fruiting|leaves|phenology|reproductive|sex|behavior|behaviour|habitat|water|rain|"     \
    "snow|wind|cloud|canopy|land|landuse|road|fence|bait|lure|predator|predators|parasitoid|"      \
    "parasitoids|biocontrol|human|people|observer|observers|comments|identifications|"             \
    "agreements|disagreements|faves|conservation|iucn|redlist|taxonomic|nomenclatural|native|"     \
    "legal|protected|license|licence|permit|permission|upload|sync|hemisphere|issue|issues"
/* Those that do so unless the column's own words state a status. */
#define CIRCUMSTANCES                                                                              \
    "id|fid|objectid|key|index|row|date|time|year|month|day|hour|minute|by|method|protocol|"       \
    "effort|source|treated|treatment|treatments|control|managed|management|sprayed|access|"        \
    "accessible|public|urban|checked|surveyed|visited|revisit|complete|completed|approved|"        \
    "reviewed|duplicate|sensitive|alive|dead|quality|flag|elevation|elev|altitude|alt|depth|"      \
    "slope|aspect|age|accuracy|precision|error|uncertainty|distance|dist|radius|temperature|temp"
/* Those that do so by themselves: `site`, but not `site_infested`. */
#define LABELS                                                                                     \
    "site|plot|transect|zone|group|fold|replicate|visit|week|trap|region|z|is|new|first|type|"     \
    "name|state|code|no|number"
/* What is tested for a pest, and not only noted beside it. */
#define SAMPLES "host|hosts|water|leaves|fruit|fruits"
#define WORKFLOW "open|closed|done|complete|completed|submitted|reviewed|approved|accepted|draft"
#define REVIEWS "verified|verification|validated|validation|valid|review|identification"
#define PRESENCES                                                                                  \
    "present|presence|pres|presabs|pa|occ|occurrence|occurs|detected|detection|detect|found|seen|" \
    "observed|sighted|positive|infested|infected|occupied|occupancy|invaded"
#define ABSENCES "absent|absence|negative|undetected|notdetected|notpresent|notfound|nondetection"
#define STATUSES "status|result|results|outcome|finding|findings|fate|diagnosis|popstat"
#define SUBJECTS                                                                                   \
    "occurrence|occ|presence|detection|survey|inspection|infestation|infection|invasion|"          \
    "population|pop|establishment|eradication|pest|disease|species|lab|test|pcr|qpcr|edna|"        \
    "sample|current|final"
#define COUNTS                                                                                     \
    "count|counts|counted|individuals|abundance|quantity|qty|catch|caught|captured|captures|"      \
    "trapped|adults|larvae|nymphs|eggs|juveniles|males|females|specimens"
#define TALLIES "n|no|nr|nb|num|number|total"

bool kz_states_status(kz_column_says says) {
    return says == KZ_SAYS_PRESENCE || says == KZ_SAYS_STATUS || says == KZ_SAYS_ABSENCE;
}

/* How many of a column's different values are of each kind. */
typedef struct {
    int presences, absences, fates, answers, nones;
    int telling; /* that only a column of status would hold */
    int denials; /* absences among those */
    int mapped;  /* by the user */
    bool has_plus, has_zero;
    bool has_test; /* a word such as "negative", which no host or habitat could be */
} content;

static content content_of(const kz_column_census *column, const kz_records_spec *spec,
                          bool download) {
    content holds = {0};
    for (int i = 0; i < column->count; i++) {
        const char *value = column->values[i];
        kz_status_word word = kz_status_word_of(value);
        bool present = kz_words_have(&spec->present_words, value);
        holds.presences += present || word.meaning == KZ_STATUS_PRESENT;
        holds.absences += word.meaning == KZ_STATUS_ABSENT;
        holds.fates += word.meaning == KZ_STATUS_GONE;
        holds.answers += word.weight == KZ_WORD_ANSWER || strcmp(value, "-") == 0;
        holds.nones += kz_spells(value, "none|nil|nothing|clean|clear|empty");
        holds.telling += word.weight >= (download ? KZ_WORD_PLAIN : KZ_WORD_LIKELY);
        holds.denials += word.meaning == KZ_STATUS_ABSENT && word.weight >= KZ_WORD_LIKELY;
        holds.mapped += present || kz_words_have(&spec->absent_words, value);
        holds.has_zero |= strcmp(value, "0") == 0;
        holds.has_test |= kz_spells(value, "negative|notdetected|undetected|uninfested|uninfected");
        holds.has_plus |= strcmp(value, "+") == 0;
    }
    return holds;
}

static bool is_negated(const kz_phrase *heading) {
    return kz_phrase_count(heading, PRESENCES) ? kz_phrase_count(heading, "not|non|never") > 0 ||
                                                     kz_is_among(heading->words[0], "no")
                                               : kz_phrase_count(heading, ABSENCES) > 0;
}

static kz_column_says says_of_origin(const char *heading) {
    if (kz_spells(heading, "basisofrecord|establishmentmeans|degreeofestablishment|origin"))
        return KZ_SAYS_ORIGIN;
    if (kz_mentions(heading, "captive|captivity|cultivated|planted") &&
        !kz_mentions(heading, OTHER_THINGS "|date|year"))
        return KZ_SAYS_CAPTIVE;
    return kz_spells(heading, "wild|iswild") ? KZ_SAYS_WILD : KZ_SAYS_NOTHING;
}

static bool is_count(const kz_phrase *name, const kz_census *census, size_t place) {
    const kz_column_census *column = &census->columns[place];
    int tallies = kz_phrase_count(name, TALLIES);
    if (kz_phrase_count(name, COUNTS) || (tallies && kz_phrase_count(name, PRESENCES)))
        return kz_holds_numbers(column) && !kz_phrase_count(name, "tree|trees|trap|traps|per");
    return tallies == name->count && kz_holds_numbers(column) && !kz_phrase_count(name, "no|nr") &&
           !kz_numbers_the_rows(census, place);
}

static kz_column_says says_by_name(const char *heading, const kz_census *census, size_t place,
                                   const content *holds) {
    kz_phrase name = kz_phrase_of(heading);
    const kz_column_census *column = &census->columns[place];
    bool known = holds->presences + holds->absences + holds->fates + holds->mapped > 0;
    if (name.count == 0)
        return KZ_SAYS_NOTHING;
    if (kz_phrase_count(&name, "eradicated|extirpated") ||
        kz_spells(heading, "failed|extinct|eradicationdate|eradicationyear|dateoferadication"))
        return kz_phrase_count(&name, "by|not") ? KZ_SAYS_NOTHING : KZ_SAYS_FATE;
    bool plain = !kz_phrase_count(&name, CIRCUMSTANCES);
    if (kz_phrase_count(&name, STATUSES) &&
        (kz_phrase_count(&name, STATUSES "|" SUBJECTS) == name.count ||
         (plain && holds->answers > 0 && holds->answers == column->count)))
        return KZ_SAYS_STATUS;
    if (!plain)
        return KZ_SAYS_NOTHING;
    if (is_count(&name, census, place))
        return kz_phrase_count(&name, COUNTS "|" TALLIES "|" PRESENCES "|of|individual") ==
                       name.count
                   ? KZ_SAYS_COUNT
                   : KZ_SAYS_AMOUNT;
    if (kz_phrase_count(&name, PRESENCES "|" ABSENCES) && known)
        return is_negated(&name) ? KZ_SAYS_ABSENCE : KZ_SAYS_PRESENCE;
    bool amount = kz_phrase_count(&name, "established|density|cover|abundance|severity|incidence|"
                                         "prevalence|infestation|infested|infected|count");
    return amount ? KZ_SAYS_AMOUNT : KZ_SAYS_NOTHING;
}

static kz_column_says says_of(const kz_record_table *table, const kz_row *row, size_t place,
                              const content *holds) {
    const char *heading = kz_heading_at(row, place);
    const kz_column_census *column = &table->census.columns[place];
    if (column->count == 0 || kz_is_asked_for(row, place, KZ_IN_FILTERS))
        return KZ_SAYS_NOTHING;
    if (kz_spells(heading, "organismquantity"))
        return KZ_SAYS_AMOUNT;
    if (says_of_origin(heading))
        return says_of_origin(heading);
    if (kz_spells(heading, "comments") ||
        (kz_mentions(heading, "note|notes|remark|remarks|comment|description") &&
         !kz_mentions(heading, OTHER_THINGS "|taxon|location|site")))
        return KZ_SAYS_REMARK;
    bool tested = kz_mentions(heading, SAMPLES) &&
                  (holds->has_test || kz_mentions(heading, "result|infested|infected|positive"));
    if (kz_mentions(heading, OTHER_THINGS) && !tested)
        return KZ_SAYS_NOTHING;
    if (kz_mentions(heading, REVIEWS))
        return holds->denials ? KZ_SAYS_STATUS : KZ_SAYS_REVIEW;
    /* iNaturalist's observation fields answer its users' own questions. */
    bool own_field = row->headings[KZ_IN_DOWNLOAD] && strncmp(heading, "field:", 6) == 0;
    kz_column_says says = says_by_name(heading, &table->census, place, holds);
    if (own_field)
        return holds->denials + holds->fates ? KZ_SAYS_REMARK : KZ_SAYS_NOTHING;
    if (says || !holds->telling)
        return says;
    /* A treatment that failed has left the species where it was. */
    if (kz_mentions(heading, "treatment|control|management") && !holds->denials)
        return KZ_SAYS_REMARK;
    return column->has_more ? KZ_SAYS_REMARK : KZ_SAYS_STATUS;
}

static bool is_asked(const kz_row *row, size_t place, int column) {
    return row->headings[column] && strcmp(row->headings[column], kz_heading_at(row, place)) == 0;
}

/* The column that `columns.present` names, or whose name is the likeliest. */
static kz_column_says says_of_first(const kz_records_spec *spec, const char *heading) {
    kz_phrase name = kz_phrase_of(heading);
    if (spec->begun_by_0_1)
        return KZ_SAYS_PRESENCE;
    if (is_negated(&name))
        return KZ_SAYS_ABSENCE;
    if (!spec->present && kz_phrase_count(&name, OTHER_THINGS "|date|year|time"))
        return KZ_SAYS_NOTHING;
    return !spec->present && kz_phrase_count(&name, STATUSES) ? KZ_SAYS_STATUS : KZ_SAYS_PRESENCE;
}

static kz_blank_means blank_of(const kz_record_table *table, const char *heading,
                               kz_column_says says, const content *holds) {
    if (table->spec->begun_by_0_1)
        return says == KZ_SAYS_PRESENCE ? KZ_BLANK_UNSURE : KZ_BLANK_SIGHTING;
    /* Darwin Core's records are presences unless they say otherwise. */
    if (kz_spells(heading, "occurrencestatus") || !kz_states_status(says))
        return KZ_BLANK_SIGHTING;
    if (says == KZ_SAYS_PRESENCE || kz_mentions(heading, "result|results"))
        return KZ_BLANK_UNSURE;
    if (says == KZ_SAYS_ABSENCE || !holds->presences)
        return KZ_BLANK_SIGHTING;
    return holds->absences || kz_mentions(heading, STATUSES) ? KZ_BLANK_UNSURE : KZ_BLANK_UNCLEAR;
}

static kz_status_column describe(const kz_record_table *table, const kz_row *row, size_t place,
                                 content *holds) {
    const kz_records_spec *spec = table->spec;
    const char *heading = kz_heading_at(row, place);
    kz_status_column column = {.place = place};
    bool counted = place < table->census.count;
    if (counted)
        *holds = content_of(&table->census.columns[place], spec, row->headings[KZ_IN_DOWNLOAD]);
    if (is_asked(row, place, KZ_IN_PRESENT)) {
        column.says = says_of_first(spec, heading);
        column.chosen = spec->present || spec->begun_by_0_1;
    } else if (is_asked(row, place, KZ_IN_COUNT)) {
        column.says = KZ_SAYS_COUNT;
    } else if (is_asked(row, place, KZ_IN_DOWNLOAD)) {
        column.says = says_of_origin(heading);
    } else if (counted) {
        column.says = says_of(table, row, place, holds);
        if (column.says == KZ_SAYS_COUNT && (spec->count || row->headings[KZ_IN_COUNT]))
            column.says = spec->count ? KZ_SAYS_NOTHING : KZ_SAYS_AMOUNT;
    }
    bool ignored = spec->present && !*spec->present && column.says != KZ_SAYS_COUNT &&
                   column.says < KZ_SAYS_REVIEW;
    column.says = ignored ? KZ_SAYS_NOTHING : column.says;
    column.blank = blank_of(table, heading, column.says, holds);
    column.has_plus = holds->has_plus;
    return column;
}

/* Beside a real status, a `status` of open or closed is that of the paperwork. */
static void drop_workflow(kz_status_columns *found, const kz_record_table *table) {
    int stating = 0;
    for (size_t place = 0; place < table->census.count; place++)
        stating += kz_states_status(found->columns[place].says);
    for (size_t place = 0; place < table->census.count && stating > 1; place++) {
        const kz_column_census *column = &table->census.columns[place];
        if (found->columns[place].says == KZ_SAYS_STATUS && kz_holds_only(column, WORKFLOW) &&
            !content_of(column, table->spec, false).mapped) {
            found->columns[place].says = KZ_SAYS_NOTHING;
            stating--;
        }
    }
}

/* The user's words for an absence show the column that holds them. */
static void find_mapped(kz_status_columns *found, const kz_record_table *table, const kz_row *row) {
    for (size_t place = 0; place < table->census.count; place++) {
        const kz_column_census *column = &table->census.columns[place];
        if (found->columns[place].says || kz_is_asked_for(row, place, KZ_IN_FILTERS) ||
            !content_of(column, table->spec, false).mapped)
            continue;
        found->columns[place].says = found->has_status ? KZ_SAYS_REMARK : KZ_SAYS_STATUS;
        found->columns[place].blank = KZ_BLANK_UNSURE;
    }
}

static bool is_unexplained(const kz_status_columns *found, const kz_record_table *table,
                           const kz_row *row, size_t place) {
    const char *heading = kz_heading_at(row, place);
    kz_phrase name = kz_phrase_of(heading);
    return !found->columns[place].says && !kz_is_asked_for(row, place, KZ_IN_FILTERS) &&
           kz_filter_on(row, table->spec, heading) < 0 &&
           !kz_phrase_count(&name, OTHER_THINGS "|" CIRCUMSTANCES) &&
           kz_phrase_count(&name, LABELS) < name.count &&
           !kz_numbers_the_rows(&table->census, place);
}

static bool holds_whole_numbers(const kz_column_census *column) {
    for (int i = 0; i < column->count; i++)
        if (column->values[i][strspn(column->values[i], "0123456789")])
            return false;
    return column->count > 1;
}

/* A table with no status of its own may hide one under any name, such as the species': as yes and
 * no, or as its only column of numbers. */
static bool check_others(const kz_status_columns *found, const kz_record_table *table,
                         const kz_row *row) {
    int numeric = 0;
    for (size_t place = 0; place < table->census.count; place++)
        numeric += is_unexplained(found, table, row, place) &&
                   kz_holds_numbers(&table->census.columns[place]);
    for (size_t place = 0; place < table->census.count; place++) {
        const kz_column_census *column = &table->census.columns[place];
        content holds = content_of(column, table->spec, false);
        bool answers = holds.answers == column->count && holds.presences > 0 &&
                       (holds.absences > 0 || (holds.has_plus && column->count > 1));
        bool counts = numeric == 1 && holds.has_zero && holds_whole_numbers(column);
        if ((answers || counts || holds.nones) && is_unexplained(found, table, row, place))
            return kz_refuse_doubtful(
                table->notes, table->error,
                "%s: `%s` holds \"%s%s%s\", and may tell presence from absence. If it does, name "
                "it with `columns.present` (--column present=NAME); if every row is a sighting, "
                "set that to \"\"",
                row->path, kz_heading_at(row, place), column->values[0],
                column->count > 1 ? "\" and \"" : "", column->values[1]);
    }
    return true;
}

bool kz_status_columns_find(kz_status_columns *found, kz_record_table *table, const kz_row *row) {
    const kz_words *absent = &table->spec->absent_words;
    size_t width = row->header->count;
    found->columns = kz_allocate(width, sizeof *found->columns, table->error);
    if (!found->columns)
        return false;
    found->has_status = table->spec->present || row->headings[KZ_IN_DOWNLOAD];
    bool mapped = false;
    for (size_t place = 0; place < width; place++) {
        content holds = {0};
        found->columns[place] = describe(table, row, place, &holds);
        kz_column_says says = found->columns[place].says;
        found->has_status |= kz_states_status(says);
        found->has_fates |= says == KZ_SAYS_FATE || (says && holds.fates);
        mapped |= says && holds.mapped;
    }
    drop_workflow(found, table);
    if (absent->count > 0 && !mapped)
        find_mapped(found, table, row);
    bool counted = false;
    for (size_t place = 0; place < width; place++) {
        found->has_status |= kz_states_status(found->columns[place].says);
        counted |= found->columns[place].says == KZ_SAYS_COUNT;
    }
    if (!found->has_status && !counted && !check_others(found, table, row))
        return false;
    for (size_t place = 0; place < width; place++)
        if (found->columns[place].says)
            found->columns[found->count++] = found->columns[place];
    return found->count > 0 || absent->count == 0 ||
           kz_refuse_doubtful(table->notes, table->error,
                              "%s: no column holds the words of `absent`, such as \"%s\"; check "
                              "them, or name the column with `columns.present`",
                              row->path, absent->words[0]);
}
