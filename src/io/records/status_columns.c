#include "io/records/status_columns.h"

#include "io/records/count_columns.h"
#include "io/records/heading_words.h"
#include "io/records/unexplained_columns.h"

#include <ctype.h>
#include <string.h>

kz_status_meaning kz_user_status_of(const kz_records_spec *spec, const char *text) {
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
    int presences, absences, eradications, answers;
    int specific;          /* that only a column of status would hold */
    int specific_absences; /* absences among those */
    int mapped;            /* by the user */
    int ended;             /* by the user's `eradicated` */
    bool has_plus, has_wild, has_captive, has_destroyed;
    bool has_test; /* a word such as "negative", which no host or habitat could be */
} content;

static content content_of(const kz_column_summary *column, const kz_records_spec *spec,
                          bool download) {
    content holds = {0};
    for (int i = 0; i < column->count; i++) {
        const char *value = column->values[i];
        kz_status_word word = kz_status_word_of(value);
        bool present = kz_words_have(&spec->present_words, value);
        holds.presences += present || word.meaning == KZ_STATUS_PRESENT;
        holds.absences += word.meaning == KZ_STATUS_ABSENT;
        holds.eradications +=
            word.meaning == KZ_STATUS_GONE || kz_user_status_of(spec, value) == KZ_STATUS_GONE;
        holds.answers += word.specificity == KZ_WORD_ANSWER || strcmp(value, "-") == 0;
        holds.ended += kz_words_have(&spec->eradicated_words, value);
        holds.specific += word.specificity >= (download ? KZ_WORD_PLAIN : KZ_WORD_LIKELY);
        holds.specific_absences +=
            word.meaning == KZ_STATUS_ABSENT && word.specificity >= KZ_WORD_LIKELY;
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

static kz_column_role origin_role(const char *heading) {
    if (kz_spells(heading, "basisofrecord|establishmentmeans|degreeofestablishment|origin"))
        return KZ_COLUMN_ORIGIN;
    if (kz_mentions(heading, "captive|captivity|cultivated|cultivation|planted") &&
        !kz_mentions(heading, OTHER_THINGS "|date|year"))
        return KZ_COLUMN_CAPTIVE;
    return kz_spells(heading, "wild|iswild") ? KZ_COLUMN_WILD : KZ_COLUMN_IGNORED;
}

/* `eradicated`, `Eradication year`, `Date destroyed`, or a heading in the user's own words. */
static bool names_eradication(const kz_record_table *table, const kz_row *row, size_t place,
                              const content *holds) {
    const kz_records_spec *spec = table->spec;
    const kz_column_summary *column = &table->summary.columns[place];
    const char *heading = kz_heading_at(row, place);
    kz_phrase name = kz_phrase_of(heading);
    int ends = kz_phrase_count(&name, "eradication|extirpation|extinction|extinct|eliminated");
    if (!row->headings[KZ_IN_DOWNLOAD])
        ends += kz_phrase_count(&name, "destroyed|destruction");
    int details = kz_phrase_count(&name, ERADICATION_DETAILS "|nest|colony|local");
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

static kz_column_role role_by_name(const char *heading, const kz_table_summary *summary,
                                   size_t place, const content *holds) {
    kz_phrase name = kz_phrase_of(heading);
    const kz_column_summary *column = &summary->columns[place];
    bool known = holds->presences + holds->absences + holds->eradications + holds->mapped > 0;
    if (name.count == 0)
        return KZ_COLUMN_IGNORED;
    bool plain = !kz_phrase_count(&name, CIRCUMSTANCES);
    if (kz_phrase_count(&name, STATUSES) &&
        (kz_phrase_count(&name, STATUSES "|" SUBJECTS) == name.count ||
         (plain && holds->answers > 0 && holds->answers == column->count)))
        return KZ_COLUMN_STATUS;
    if (!plain)
        return KZ_COLUMN_IGNORED;
    if (kz_phrase_count(&name, "fate"))
        return KZ_COLUMN_STATUS;
    if (kz_phrase_count(&name, "ct|cq|copies") && (kz_holds_amounts(column) || name.count == 1))
        return KZ_COLUMN_ASSAY;
    if (is_negated(&name) && kz_phrase_count(&name, "zero|nil|null") &&
        holds->answers == column->count)
        return KZ_COLUMN_ABSENCE;
    kz_column_role counts = kz_count_role(heading, summary, place);
    if (counts)
        return counts;
    if (kz_phrase_count(&name, PRESENCES "|" ABSENCES) && known)
        return is_negated(&name) ? KZ_COLUMN_ABSENCE : KZ_COLUMN_PRESENCE;
    bool amount =
        kz_phrase_count(&name, "established|density|cover|abundance|severity|incidence|"
                               "prevalence|infestation|infested|infected|count|cpue|biomass");
    return amount ? KZ_COLUMN_AMOUNT : KZ_COLUMN_IGNORED;
}

static kz_column_role role_of(const kz_record_table *table, const kz_row *row, size_t place,
                              const content *holds) {
    const char *heading = kz_heading_at(row, place);
    const kz_column_summary *column = &table->summary.columns[place];
    if (names_eradication(table, row, place, holds))
        return KZ_COLUMN_ERADICATION;
    if (column->count == 0 || kz_is_asked_for(row, place, KZ_IN_FILTERS))
        return KZ_COLUMN_IGNORED;
    if (kz_spells(heading, "organismquantity"))
        return KZ_COLUMN_AMOUNT;
    if (origin_role(heading))
        return origin_role(heading);
    if (kz_spells(heading, "comments") ||
        (kz_mentions(heading, "note|notes|remark|remarks|comment|description") &&
         !kz_mentions(heading, OTHER_THINGS "|taxon|location|site")))
        return KZ_COLUMN_REMARK;
    bool tested = kz_mentions(heading, SAMPLES) &&
                  (holds->has_test || kz_mentions(heading, "result|infested|infected|positive"));
    if (kz_mentions(heading, OTHER_THINGS) && !tested && !kz_counts_by_sex(heading))
        return KZ_COLUMN_IGNORED;
    if (kz_mentions(heading, REVIEWS))
        return holds->specific_absences ? KZ_COLUMN_STATUS : KZ_COLUMN_REVIEW;
    /* iNaturalist's observation fields answer its users' own questions. */
    bool own_field = row->headings[KZ_IN_DOWNLOAD] && strncmp(heading, "field:", 6) == 0;
    kz_column_role role = role_by_name(heading, &table->summary, place, holds);
    if (own_field)
        return holds->specific_absences + holds->eradications ? KZ_COLUMN_REMARK
                                                              : KZ_COLUMN_IGNORED;
    if (!role && holds->has_wild && holds->has_captive)
        return KZ_COLUMN_ORIGIN;
    if (!role && !holds->specific && holds->has_destroyed &&
        kz_mentions(heading, STATUSES "|action|management|control|nest"))
        return KZ_COLUMN_REMARK;
    if (role || !holds->specific)
        return role;
    /* A treatment that failed has left the species where it was. */
    if (kz_mentions(heading, "treatment|control|management") && !holds->specific_absences)
        return KZ_COLUMN_REMARK;
    return column->has_more ? KZ_COLUMN_REMARK : KZ_COLUMN_STATUS;
}

static bool is_asked(const kz_row *row, size_t place, int column) {
    return row->headings[column] && strcmp(row->headings[column], kz_heading_at(row, place)) == 0;
}

/* The column that `columns.present` names, or whose name is the likeliest. */
static kz_column_role main_status_role(const kz_records_spec *spec, const char *heading) {
    kz_phrase name = kz_phrase_of(heading);
    if (spec->begun_by_0_1)
        return KZ_COLUMN_PRESENCE;
    if (is_negated(&name))
        return KZ_COLUMN_ABSENCE;
    if (!spec->present && kz_phrase_count(&name, OTHER_THINGS "|date|year|time"))
        return KZ_COLUMN_IGNORED;
    return !spec->present && kz_phrase_count(&name, STATUSES) ? KZ_COLUMN_STATUS
                                                              : KZ_COLUMN_PRESENCE;
}

static kz_blank_means blank_of(const kz_record_table *table, const char *heading,
                               kz_column_role role, const content *holds) {
    if (table->spec->begun_by_0_1)
        return role == KZ_COLUMN_PRESENCE ? KZ_BLANK_UNSURE : KZ_BLANK_SIGHTING;
    /* Darwin Core's records are presences unless they say otherwise. */
    if (kz_spells(heading, "occurrencestatus") || !kz_states_status(role))
        return KZ_BLANK_SIGHTING;
    if (role == KZ_COLUMN_PRESENCE || kz_mentions(heading, "result|results"))
        return KZ_BLANK_UNSURE;
    if (role == KZ_COLUMN_ABSENCE || !holds->presences)
        return KZ_BLANK_SIGHTING;
    return holds->absences || kz_mentions(heading, STATUSES) ? KZ_BLANK_UNSURE : KZ_BLANK_UNCLEAR;
}

static kz_status_column describe(const kz_record_table *table, const kz_row *row, size_t place,
                                 content *holds) {
    const kz_records_spec *spec = table->spec;
    const char *heading = kz_heading_at(row, place);
    kz_status_column column = {.place = place};
    bool counted = place < table->summary.count;
    if (counted)
        *holds = content_of(&table->summary.columns[place], spec, row->headings[KZ_IN_DOWNLOAD]);
    if (!spec->present && kz_wants_dates(spec) &&
        (is_asked(row, place, KZ_IN_DATE) || is_asked(row, place, KZ_IN_YEAR)))
        return column;
    bool named =
        is_asked(row, place, KZ_IN_COUNT) || (*heading && kz_words_have(&spec->counts, heading));
    if (named && spec->counts.count > 0 && !spec->begun_by_0_1) {
        column.role = KZ_COLUMN_COUNT;
        column.chosen = spec->present && is_asked(row, place, KZ_IN_PRESENT);
        column.named = true;
    } else if (is_asked(row, place, KZ_IN_PRESENT)) {
        column.role = main_status_role(spec, heading);
        column.chosen = spec->present || spec->begun_by_0_1;
    } else if (is_asked(row, place, KZ_IN_COUNT)) {
        column.role = KZ_COLUMN_COUNT;
    } else if (is_asked(row, place, KZ_IN_DOWNLOAD)) {
        column.role = origin_role(heading);
    } else if (counted) {
        column.role = role_of(table, row, place, holds);
    }
    if (!column.role && holds->ended)
        column.role = KZ_COLUMN_REMARK;
    bool ignored = spec->present && !*spec->present && !kz_states_count(column.role) &&
                   column.role < KZ_COLUMN_REVIEW;
    column.role = ignored ? KZ_COLUMN_IGNORED : column.role;
    column.blank = blank_of(table, heading, column.role, holds);
    column.has_plus = holds->has_plus;
    return column;
}

/* Beside a real status, a `status` of open or closed is that of the report. */
static void drop_workflow(kz_status_columns *found, const kz_record_table *table) {
    int stating = 0;
    for (size_t place = 0; place < table->summary.count; place++)
        stating += kz_states_status(found->columns[place].role);
    for (size_t place = 0; place < table->summary.count && stating > 1; place++) {
        const kz_column_summary *column = &table->summary.columns[place];
        if (found->columns[place].role == KZ_COLUMN_STATUS && kz_holds_only(column, WORKFLOW) &&
            !content_of(column, table->spec, false).mapped) {
            found->columns[place].role = KZ_COLUMN_IGNORED;
            stating--;
        }
    }
}

/* The user's words for an absence show the column that holds them. */
static void find_mapped(kz_status_columns *found, const kz_record_table *table, const kz_row *row) {
    for (size_t place = 0; place < table->summary.count; place++) {
        const kz_column_summary *column = &table->summary.columns[place];
        if (found->columns[place].role || kz_is_asked_for(row, place, KZ_IN_FILTERS) ||
            !content_of(column, table->spec, false).mapped)
            continue;
        found->columns[place].role =
            found->has_status || found->status_is_known ? KZ_COLUMN_REMARK : KZ_COLUMN_STATUS;
        found->columns[place].blank = KZ_BLANK_UNSURE;
    }
}

/* Whether it says more than that each record was checked, or each trap collected. */
static bool is_explicit_status(const kz_status_column *column, const kz_record_table *table) {
    if (column->role != KZ_COLUMN_STATUS || column->place >= table->summary.count)
        return kz_states_status(column->role);
    const kz_column_summary *values = &table->summary.columns[column->place];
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
    found->status_is_known =
        table->spec->present || row->headings[KZ_IN_DOWNLOAD] || table->spec->begun_by_0_1;
    found->has_eradications = table->spec->eradicated_words.count > 0;
    bool mapped = false;
    for (size_t place = 0; place < width; place++) {
        content holds = {0};
        found->columns[place] = describe(table, row, place, &holds);
        kz_column_role role = found->columns[place].role;
        found->status_is_known |= role && kz_spells(kz_heading_at(row, place), "occurrencestatus");
        bool explicit_presence = is_explicit_status(&found->columns[place], table);
        found->columns[place].weak = kz_states_status(role) && !explicit_presence;
        found->has_status |= explicit_presence;
        found->has_eradications |=
            role == KZ_COLUMN_ERADICATION || ((role || holds.mapped) && holds.eradications);
        mapped |= role && holds.mapped;
    }
    drop_workflow(found, table);
    if (absent->count > 0 && !mapped)
        find_mapped(found, table, row);
    if (!kz_count_columns_resolve(found, table, row))
        return false;
    if (!found->status_is_known)
        kz_unexplained_columns_find(found, table, row);
    for (size_t place = 0; place < width; place++)
        if (found->columns[place].role)
            found->columns[found->count++] = found->columns[place];
    return found->count > 0 || absent->count == 0 ||
           kz_refuse_doubtful(
               table->notes, table->error,
               "%s: no column holds the words of `absent`, such as \"%s\"; check "
               "them, or name the column with `columns.present` (--column present=NAME)",
               row->path, absent->words[0]);
}
