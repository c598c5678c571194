#include "io/records/status_columns.h"

#include "io/records/count_columns.h"
#include "io/records/heading_words.h"
#include "io/records/suspect_columns.h"

#include <ctype.h>
#include <string.h>

kz_status_meaning kz_as_mapped(const kz_records_spec *spec, const char *text) {
    if (kz_words_have(&spec->eradicated_words, text))
        return KZ_STATUS_GONE;
    if (!kz_words_have(&spec->absent_words, text))
        return kz_words_have(&spec->present_words, text) ? KZ_STATUS_PRESENT : KZ_STATUS_UNKNOWN;
    /* What is absent because it was destroyed had been there. */
    bool ended = kz_mentions(text, KZ_REMOVAL_WORDS "|eradicated|extirpated") &&
                 !kz_mentions(text, "no|not|none|nothing");
    return ended ? KZ_STATUS_GONE : KZ_STATUS_ABSENT;
}

/* How many of a column's different values are of each kind. */
typedef struct {
    int presences, absences, fates, answers;
    int telling; /* that only a column of status would hold */
    int denials; /* absences among those */
    int mapped;  /* by the user */
    int ended;   /* by the user's `eradicated` */
    bool has_plus, has_wild, has_captive, has_destroyed;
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
        holds.fates +=
            word.meaning == KZ_STATUS_GONE || kz_as_mapped(spec, value) == KZ_STATUS_GONE;
        holds.answers += word.weight == KZ_WORD_ANSWER || strcmp(value, "-") == 0;
        holds.ended += kz_words_have(&spec->eradicated_words, value);
        holds.telling += word.weight >= (download ? KZ_WORD_PLAIN : KZ_WORD_LIKELY);
        holds.denials += word.meaning == KZ_STATUS_ABSENT && word.weight >= KZ_WORD_LIKELY;
        holds.mapped += present || kz_words_have(&spec->absent_words, value);
        holds.has_wild |=
            kz_spells(value, "wild|naturalised|naturalized|feral|spontaneous|escaped");
        holds.has_destroyed |= kz_spells(value, KZ_DESTROYED);
        holds.has_captive |= word.meaning == KZ_STATUS_CAPTIVE;
        holds.has_test |= kz_spells(value, "negative|notdetected|undetected|uninfested|uninfected");
        holds.has_plus |= strcmp(value, "+") == 0;
    }
    return holds;
}

static bool is_negated(const kz_phrase *heading) {
    if (kz_phrase_count(heading, "zero|nil|null") &&
        kz_phrase_count(heading, COUNTS "|return|record"))
        return true;
    return kz_phrase_count(heading, PRESENCES) ? kz_phrase_count(heading, "not|non|never") > 0 ||
                                                     kz_is_among(heading->words[0], "no")
                                               : kz_phrase_count(heading, ABSENCES) > 0;
}

static kz_column_says says_of_origin(const char *heading) {
    if (kz_spells(heading, "basisofrecord|establishmentmeans|degreeofestablishment|origin"))
        return KZ_SAYS_ORIGIN;
    if (kz_mentions(heading, "captive|captivity|cultivated|cultivation|planted") &&
        !kz_mentions(heading, OTHER_THINGS "|date|year"))
        return KZ_SAYS_CAPTIVE;
    return kz_spells(heading, "wild|iswild") ? KZ_SAYS_WILD : KZ_SAYS_NOTHING;
}

/* `eradicated`, `Eradication year`, `Date destroyed`, or a heading in the user's own words. */
static bool names_fate(const kz_record_table *table, const kz_row *row, size_t place,
                       const content *holds) {
    const kz_records_spec *spec = table->spec;
    const kz_column_census *column = &table->census.columns[place];
    const char *heading = kz_heading_at(row, place);
    kz_phrase name = kz_phrase_of(heading);
    int ends = kz_phrase_count(&name, "eradication|extirpation|extinction|extinct|eliminated");
    if (!row->headings[KZ_IN_DOWNLOAD])
        ends += kz_phrase_count(&name, "destroyed|destruction");
    int details = kz_phrase_count(&name, FATE_DETAILS "|nest|colony|local");
    int mapped = 0;
    for (int i = 0; i < name.count; i++)
        mapped += kz_words_have(&spec->eradicated_words, name.words[i]);
    if (column->count == 0 || kz_phrase_count(&name, OTHER_THINGS "|by|not") ||
        (spec->date && strcmp(spec->date, heading) == 0))
        return false;
    if (kz_phrase_count(&name, "eradicated|extirpated") || kz_spells(heading, "failed|extinct") ||
        kz_words_have(&spec->eradicated_words, heading) ||
        (mapped && mapped + details == name.count))
        return true;
    return ends && ends + details == name.count &&
           (kz_phrase_count(&name, "date|year") || holds->answers == column->count ||
            isdigit((unsigned char)*column->values[0]));
}

static kz_column_says says_by_name(const char *heading, const kz_census *census, size_t place,
                                   const content *holds) {
    kz_phrase name = kz_phrase_of(heading);
    const kz_column_census *column = &census->columns[place];
    bool known = holds->presences + holds->absences + holds->fates + holds->mapped > 0;
    if (name.count == 0)
        return KZ_SAYS_NOTHING;
    bool plain = !kz_phrase_count(&name, CIRCUMSTANCES);
    if (kz_phrase_count(&name, STATUSES) &&
        (kz_phrase_count(&name, STATUSES "|" SUBJECTS) == name.count ||
         (plain && holds->answers > 0 && holds->answers == column->count)))
        return KZ_SAYS_STATUS;
    if (!plain)
        return KZ_SAYS_NOTHING;
    if (kz_phrase_count(&name, "fate"))
        return KZ_SAYS_STATUS;
    if (kz_phrase_count(&name, "ct|cq|copies") && (kz_holds_amounts(column) || name.count == 1))
        return KZ_SAYS_ASSAY;
    if (is_negated(&name) && kz_phrase_count(&name, "zero|nil|null") &&
        holds->answers == column->count)
        return KZ_SAYS_ABSENCE;
    kz_column_says counts = kz_says_of_count(heading, census, place);
    if (counts)
        return counts;
    if (kz_phrase_count(&name, PRESENCES "|" ABSENCES) && known)
        return is_negated(&name) ? KZ_SAYS_ABSENCE : KZ_SAYS_PRESENCE;
    bool amount =
        kz_phrase_count(&name, "established|density|cover|abundance|severity|incidence|"
                               "prevalence|infestation|infested|infected|count|cpue|biomass");
    return amount ? KZ_SAYS_AMOUNT : KZ_SAYS_NOTHING;
}

static kz_column_says says_of(const kz_record_table *table, const kz_row *row, size_t place,
                              const content *holds) {
    const char *heading = kz_heading_at(row, place);
    const kz_column_census *column = &table->census.columns[place];
    if (names_fate(table, row, place, holds))
        return KZ_SAYS_FATE;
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
    if (kz_mentions(heading, OTHER_THINGS) && !tested && !kz_counts_by_sex(heading))
        return KZ_SAYS_NOTHING;
    if (kz_mentions(heading, REVIEWS))
        return holds->denials ? KZ_SAYS_STATUS : KZ_SAYS_REVIEW;
    /* iNaturalist's observation fields answer its users' own questions. */
    bool own_field = row->headings[KZ_IN_DOWNLOAD] && strncmp(heading, "field:", 6) == 0;
    kz_column_says says = says_by_name(heading, &table->census, place, holds);
    if (own_field)
        return holds->denials + holds->fates ? KZ_SAYS_REMARK : KZ_SAYS_NOTHING;
    if (!says && holds->has_wild && holds->has_captive)
        return KZ_SAYS_ORIGIN;
    if (!says && !holds->telling && holds->has_destroyed &&
        kz_mentions(heading, STATUSES "|action|management|control|nest"))
        return KZ_SAYS_REMARK;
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
    bool named =
        is_asked(row, place, KZ_IN_COUNT) || (*heading && kz_words_have(&spec->counts, heading));
    if (named && spec->counts.count > 0 && !spec->begun_by_0_1) {
        column.says = KZ_SAYS_COUNT;
        column.chosen = spec->present && is_asked(row, place, KZ_IN_PRESENT);
        column.named = true;
    } else if (is_asked(row, place, KZ_IN_PRESENT)) {
        column.says = says_of_first(spec, heading);
        column.chosen = spec->present || spec->begun_by_0_1;
    } else if (is_asked(row, place, KZ_IN_COUNT)) {
        column.says = KZ_SAYS_COUNT;
    } else if (is_asked(row, place, KZ_IN_DOWNLOAD)) {
        column.says = says_of_origin(heading);
    } else if (counted) {
        column.says = says_of(table, row, place, holds);
    }
    if (!column.says && holds->ended)
        column.says = KZ_SAYS_REMARK;
    bool ignored = spec->present && !*spec->present && !kz_states_count(column.says) &&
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
        found->columns[place].says =
            found->has_status || found->settled ? KZ_SAYS_REMARK : KZ_SAYS_STATUS;
        found->columns[place].blank = KZ_BLANK_UNSURE;
    }
}

/* Whether it says more than that each record was checked, or each trap collected. */
static bool is_firm_status(const kz_status_column *column, const kz_record_table *table) {
    if (column->says != KZ_SAYS_STATUS || column->place >= table->census.count)
        return kz_states_status(column->says);
    const kz_column_census *values = &table->census.columns[column->place];
    for (int i = 0; i < values->count; i++)
        if (!kz_spells(values->values[i], "verified|confirmed|collected") &&
            kz_status_word_of(values->values[i]).meaning < KZ_STATUS_UNSURE)
            return true;
    return false;
}

bool kz_status_columns_find(kz_status_columns *found, kz_record_table *table, const kz_row *row) {
    const kz_words *absent = &table->spec->absent_words;
    size_t width = row->header->count;
    found->columns = kz_allocate(width, sizeof *found->columns, table->error);
    if (!found->columns)
        return false;
    found->settled =
        table->spec->present || row->headings[KZ_IN_DOWNLOAD] || table->spec->begun_by_0_1;
    found->has_fates = table->spec->eradicated_words.count > 0;
    bool mapped = false;
    for (size_t place = 0; place < width; place++) {
        content holds = {0};
        found->columns[place] = describe(table, row, place, &holds);
        kz_column_says says = found->columns[place].says;
        found->settled |= says && kz_spells(kz_heading_at(row, place), "occurrencestatus");
        bool firm = is_firm_status(&found->columns[place], table);
        found->columns[place].weak = kz_states_status(says) && !firm;
        found->has_status |= firm;
        found->has_fates |= says == KZ_SAYS_FATE || ((says || holds.mapped) && holds.fates);
        mapped |= says && holds.mapped;
    }
    drop_workflow(found, table);
    if (absent->count > 0 && !mapped)
        find_mapped(found, table, row);
    if (!kz_count_columns_settle(found, table, row))
        return false;
    if (!found->settled)
        kz_suspect_columns_find(found, table, row);
    for (size_t place = 0; place < width; place++)
        if (found->columns[place].says)
            found->columns[found->count++] = found->columns[place];
    return found->count > 0 || absent->count == 0 ||
           kz_refuse_doubtful(table->notes, table->error,
                              "%s: no column holds the words of `absent`, such as \"%s\"; check "
                              "them, or name the column with `columns.present`",
                              row->path, absent->words[0]);
}
