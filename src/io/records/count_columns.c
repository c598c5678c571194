#include "io/records/count_columns.h"

#include "io/records/heading_words.h"

#include <string.h>

#define SEXES "male|males|female|females|unsexed"
#define STAGES                                                                                     \
    "adult|adults|subadult|subadults|juvenile|juveniles|immature|immatures|larva|larvae|nymph|"    \
    "nymphs|pupa|pupae|egg|eggs|seedling|seedlings|sapling|saplings"
/* Signs of the species that are not individuals. */
#define EGG_MASSES "eggmass|eggmasses|masses|mass|clutches"
/* What a heading of counts may hold beside the name of what is counted. */
#define PLAIN COUNTS "|" NUMBER_WORDS "|" PRESENCES "|of|individual"
#define LOOSE                                                                                      \
    PLAIN                                                                                          \
    "|observation|obs|how|many|cnt|collected|collect|recorded|estimated|estimate|est|approx|"      \
    "sex|stage|or|anzahl|aantal|nombre|cantidad"
/* What surveyors count of their own work, in the singular. */
#define EFFORT                                                                                     \
    "tree|trap|per|site|plot|transect|quadrat|visit|survey|sample|sampled|replicate|rep|record|"   \
    "report|"                                                                                      \
    "observation|obs|tested|test|examined|inspected|searched|surveyor|volunteer|person|net|haul|"  \
    "set|pass|"                                                                                    \
    "point|cell|pixel|species|taxa|week|other|non|percent|pct"

static bool is_among_singular(const char *word, const char *words) {
    char singular[KZ_PHRASE_LETTERS] = "";
    size_t length = strlen(word);
    kz_append(singular, sizeof singular, "%.*s", (int)length - 1, word);
    return kz_is_among(word, words) ||
           (length > 1 && word[length - 1] == 's' && kz_is_among(singular, words));
}

static bool counts_effort(const kz_phrase *name) {
    for (int i = 0; i < name->count; i++)
        if (is_among_singular(name->words[i],
                              EFFORT "|" MEASURES "|" CIRCUMSTANCES "|" OTHER_THINGS))
            return true;
    return false;
}

/* A lone `Female` may be a yes or no. */
static bool names_part(const kz_phrase *name) {
    int known = kz_phrase_count(name, PLAIN "|" SEXES "|" STAGES "|" EGG_MASSES);
    int instars = kz_phrase_count(name, "instar|instars");
    int ordinals =
        kz_phrase_count(name, "1|2|3|4|5|6|st|nd|rd|th|first|second|third|fourth|fifth|early|late");
    if (instars && ordinals)
        return known + instars + ordinals == name->count;
    return known == name->count && kz_phrase_count(name, SEXES "|" STAGES "|eggmass|eggmasses") &&
           (name->count > 1 ||
            kz_phrase_count(name,
                            COUNTS "|" EGG_MASSES "|pupae|seedlings|saplings|subadults|immatures"));
}

/* `Number of plants` and `n_moths` count; `Specimen number` does not. */
static bool asks_how_many(const kz_phrase *name) {
    return kz_phrase_count(name, COUNTS "|many|cnt|anzahl|aantal|cantidad") ||
           (name->count == 1 && kz_phrase_count(name, "plants|stems|animals|birds|insects")) ||
           (name->count > 1 && kz_is_among(name->words[0], "n|no|nr|nb|num|number|total|nombre"));
}

/* `# of plants` and `Flock size`, in the usual words. */
static kz_phrase words_of(const char *heading) {
    char text[KZ_BARE_NAME] = "";
    kz_append(text, sizeof text, "%s%s", *heading == '#' && heading[1] ? "number " : "", heading);
    return kz_phrase_of(kz_spells(heading, "groupsize|flocksize|herdsize") ? "how many" : text);
}

bool kz_counts_by_sex(const char *heading) {
    kz_phrase name = kz_phrase_of(heading);
    return asks_how_many(&name) && kz_phrase_count(&name, LOOSE) == name.count;
}

kz_column_role kz_count_role(const char *heading, const kz_table_summary *summary, size_t place) {
    const kz_column_summary *column = &summary->columns[place];
    kz_phrase name = words_of(heading);
    int tallies = kz_phrase_count(&name, NUMBER_WORDS);
    bool numbers = kz_holds_numbers(column);
    if (!numbers && !kz_holds_amounts(column))
        return KZ_COLUMN_IGNORED;
    if (names_part(&name))
        return KZ_COLUMN_PARTIAL_COUNT;
    if (tallies == name.count)
        return kz_phrase_count(&name, "no|nr") || kz_holds_row_numbers(summary, place)
                   ? KZ_COLUMN_IGNORED
               : numbers ? KZ_COLUMN_COUNT
                         : KZ_COLUMN_POSSIBLE_COUNT;
    bool counts = kz_phrase_count(&name, COUNTS) || (tallies && kz_phrase_count(&name, PRESENCES));
    if (counts && numbers && kz_phrase_count(&name, PLAIN) == name.count)
        return KZ_COLUMN_COUNT;
    bool loose = kz_phrase_count(&name, LOOSE) == name.count &&
                 (counts || !kz_phrase_count(&name, "obs|observation"));
    if ((counts || asks_how_many(&name)) && !kz_holds_fractions(column) &&
        (loose || !counts_effort(&name)))
        return KZ_COLUMN_POSSIBLE_COUNT;
    return counts && !kz_phrase_count(&name, "tree|trees|trap|traps|per") ? KZ_COLUMN_AMOUNT
                                                                          : KZ_COLUMN_IGNORED;
}

static kz_adds adds_of(const kz_phrase *name) {
    int stages = kz_phrase_count(name, STAGES);
    if (kz_phrase_count(name, EGG_MASSES))
        return KZ_ADDS_NOTHING;
    if (stages > kz_phrase_count(name, "adult|adults") || kz_phrase_count(name, "instar|instars"))
        return KZ_ADDS_UP;
    return kz_phrase_count(name, SEXES) ? KZ_ADDS_SEX : KZ_ADDS_ADULTS;
}

/* Beside `Positives`, `n` is the size of the sample. */
static bool has_positives(const kz_status_columns *found, const kz_record_table *table,
                          const kz_row *row) {
    for (size_t place = 0; place < table->summary.count; place++) {
        const kz_column_summary *column = &table->summary.columns[place];
        kz_column_role role = found->columns[place].role;
        if (role &&
            kz_mentions(kz_heading_at(row, place), "positive|positives|infected|infested") &&
            kz_holds_amounts(column) && !kz_holds_fractions(column) &&
            (kz_states_count(role) || !kz_holds_only(column, "0|1")))
            return true;
    }
    return false;
}

static void resolve_count(kz_status_column *column, const kz_records_spec *spec, const kz_row *row,
                          bool sampled) {
    const char *heading = kz_heading_at(row, column->place);
    const char *usual = row->headings[KZ_IN_COUNT];
    kz_phrase name = words_of(heading);
    bool bare = kz_phrase_count(&name, NUMBER_WORDS) == name.count;
    bool chosen = spec->counts.count > 0;
    bool all_sightings = spec->present && !*spec->present;
    column->weak =
        bare || (sampled && usual && strcmp(usual, heading) == 0) ||
        (column->role == KZ_COLUMN_POSSIBLE_COUNT && kz_phrase_count(&name, LOOSE) < name.count);
    if (column->role == KZ_COLUMN_PARTIAL_COUNT) {
        column->adds = chosen || usual ? KZ_ADDS_NOTHING : adds_of(&name);
        column->role = all_sightings && column->adds == KZ_ADDS_NOTHING ? KZ_COLUMN_IGNORED
                                                                        : KZ_COLUMN_PARTIAL_COUNT;
    } else if ((bare && sampled) || (chosen && (usual || all_sightings))) {
        column->role = KZ_COLUMN_IGNORED;
    } else if (chosen || (usual && strcmp(usual, heading) != 0) ||
               (column->role == KZ_COLUMN_POSSIBLE_COUNT && row->headings[KZ_IN_DOWNLOAD])) {
        column->role = all_sightings ? KZ_COLUMN_IGNORED : KZ_COLUMN_AMOUNT;
    }
}

static bool check_named(const kz_record_table *table, const kz_row *row, const char *name) {
    kz_suggestion guess = {.typed = name};
    for (size_t place = 0; place < row->header->count; place++) {
        if (*name && kz_words_have(&(kz_words){&name, 1}, kz_heading_at(row, place)))
            return true;
        kz_suggestion_offer(&guess, kz_heading_at(row, place));
    }
    return kz_refuse(table->error, "%s: there is no column `%s` for `columns.count`; %s", row->path,
                     name, kz_suggestion_advice(&guess));
}

bool kz_count_columns_resolve(kz_status_columns *found, kz_record_table *table, const kz_row *row) {
    const kz_words *named = &table->spec->counts;
    for (int i = 0; named->count > 1 && i < named->count; i++)
        if (!check_named(table, row, named->words[i]))
            return false;
    bool sampled = has_positives(found, table, row);
    for (size_t place = 0; place < table->summary.count; place++) {
        kz_status_column *column = &found->columns[place];
        if (column->named && named->count > 1)
            column->role = KZ_COLUMN_PARTIAL_COUNT;
        else if (!column->named && kz_states_count(column->role))
            resolve_count(column, table->spec, row, sampled);
    }
    return true;
}
