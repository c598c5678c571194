#include "io/record_species.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define TIMES "×"

/* kz_append would take a third of the time that a large download needs. */
static void add_letters(char name[KZ_BARE_NAME], const char *letters, size_t count) {
    size_t length = strlen(name);
    count = length + count < KZ_BARE_NAME ? count : KZ_BARE_NAME - 1 - length;
    memcpy(name + length, letters, count);
    name[length + count] = '\0';
}

/* The next word of a name, without what is in brackets; a hybrid's sign is "x". */
static bool next_word(const char **text, char word[KZ_BARE_NAME]) {
    const char *at = *text + strspn(*text, " _");
    while (*at == '(' && strchr(at, ')')) {
        at = strchr(at, ')') + 1;
        at += strspn(at, " _");
    }
    bool sign = strncmp(at, TIMES, strlen(TIMES)) == 0;
    size_t length = sign ? strlen(TIMES) : strcspn(at, " _");
    *word = '\0';
    add_letters(word, sign ? "x" : at, sign ? 1 : length);
    *text = at + length;
    return length > 0;
}

/* "Aus bus" without author or subspecies, also for "Aus x bus"; or "Aus bus x cus". Returns whether
 * it is such a cross of two parents. `more` tells whether a lower rank follows. */
static bool shorten(const char *text, char name[KZ_BARE_NAME], bool *more) {
    char word[KZ_BARE_NAME];
    int words = 0;
    bool cross = false;
    *name = '\0';
    *more = false;
    while (next_word(&text, word)) {
        bool sign = kz_is_among(word, "x");
        cross |= sign && words >= 2 && *text;
        if (cross || (!sign && words++ < 2)) {
            add_letters(name, " ", *name ? 1 : 0);
            add_letters(name, word, strlen(word));
        } else {
            *more |= !sign && islower((unsigned char)*word);
        }
    }
    return cross;
}

static bool is_cross(const char *text) {
    char name[KZ_BARE_NAME];
    bool more;
    return shorten(text, name, &more);
}

static kz_taxon taxon_of(const kz_row *row) {
    const char *accepted = kz_record_field(row, KZ_IN_SPECIES);
    const char *given = kz_record_field(row, KZ_IN_SCIENTIFIC_NAME);
    kz_taxon taxon = {0};
    bool more;
    /* A database may file a hybrid under one of its parents. */
    bool cross = is_cross(given) && (!*accepted || !strncasecmp(given, accepted, strlen(accepted)));
    shorten(*accepted && !cross ? accepted : given, taxon.name, &more);
    if (cross)
        return taxon;
    kz_append(taxon.key, sizeof taxon.key, "%s", kz_record_field(row, KZ_IN_TAXON_KEY));
    kz_append(taxon.common, sizeof taxon.common, "%s", kz_record_field(row, KZ_IN_COMMON_NAME));
    if (!row->headings[KZ_IN_SPECIES] && !row->headings[KZ_IN_SCIENTIFIC_NAME])
        memcpy(taxon.name, taxon.common, sizeof taxon.name);
    return taxon;
}

static bool is_same_text(const char *one, const char *other) {
    return *one && strcasecmp(one, other) == 0;
}

/* One epithet in two genera is one species only if the genus is abbreviated, or the common names
 * agree: Lonicera japonica is not Reynoutria japonica. */
static bool is_same_taxon(const kz_taxon *one, const kz_taxon *other) {
    if (is_same_text(one->name, other->name) || is_same_text(one->key, other->key))
        return true;
    if (!is_same_text(one->name + strcspn(one->name, " "), other->name + strcspn(other->name, " ")))
        return false;
    bool abbreviated = one->name[1] == '.' || other->name[1] == '.';
    return (abbreviated && strncasecmp(one->name, other->name, 1) == 0) ||
           is_same_text(one->common, other->common);
}

/* An author or a subspecies may follow a scientific name, but no other parent. */
static bool bears(const kz_row *row, const char *wanted, bool hybrids_too) {
    char short_wanted[KZ_BARE_NAME];
    bool narrow;
    bool cross = shorten(wanted, short_wanted, &narrow);
    size_t length = strlen(wanted);
    if (!cross && !hybrids_too && is_cross(taxon_of(row).name))
        return false;
    for (int i = KZ_IN_SPECIES; i < KZ_IN_COMMON_NAME; i++) {
        const char *text = kz_record_field(row, i);
        char name[KZ_BARE_NAME];
        bool more;
        shorten(text, name, &more);
        if ((strncasecmp(text, wanted, length) == 0 && (!text[length] || text[length] == ' ')) ||
            (!narrow && is_same_text(name, short_wanted)))
            return true;
    }
    return is_same_text(kz_record_field(row, KZ_IN_COMMON_NAME), wanted);
}

static bool bears_synonym(const kz_records_spec *spec, const kz_row *row) {
    for (int i = 0; i < spec->synonyms.count; i++)
        if (bears(row, spec->synonyms.words[i], false))
            return true;
    return false;
}

static bool is_accepted(const kz_species_tally *tally, const kz_taxon *taxon) {
    for (int i = 0; i < tally->accepted_count; i++)
        if (is_same_taxon(&tally->accepted[i], taxon))
            return true;
    return false;
}

void kz_species_count(kz_species_tally *tally, const kz_records_spec *spec, const kz_row *row) {
    if (!spec->species)
        return;
    kz_taxon taxon = taxon_of(row);
    if (is_accepted(tally, &taxon) || tally->accepted_count == KZ_MAX_ACCEPTED)
        return;
    if (bears(row, spec->species, false) || bears_synonym(spec, row)) {
        tally->accepted[tally->accepted_count] = taxon;
        tally->accepted_count += *taxon.name || tally->accepted_count == 0;
    } else if (tally->accepted_count == 0 && *taxon.name && !strstr(tally->guess.all, taxon.name)) {
        tally->guess.typed = spec->species;
        kz_guess_offer(&tally->guess, taxon.name);
    }
}

bool kz_species_check(kz_species_tally *tally, kz_record_table *table, const kz_row *row) {
    const char *species = table->spec->species;
    if (species && !row->headings[KZ_IN_SPECIES] && !row->headings[KZ_IN_SCIENTIFIC_NAME] &&
        !row->headings[KZ_IN_COMMON_NAME])
        return kz_refuse(table->error, "%s has no column of species; name it in `filter` instead",
                         row->path);
    return !species || tally->accepted_count > 0 || table->census.count == 0 ||
           kz_refuse_doubtful(table->notes, table->error, "%s: no row is of the species \"%s\"; %s",
                              row->path, species, kz_guess_advice(&tally->guess));
}

bool kz_is_wanted_species(const kz_species_tally *tally, const kz_records_spec *spec,
                          const kz_row *row) {
    if (!spec->species || bears(row, spec->species, spec->begun_by_0_1) || bears_synonym(spec, row))
        return true;
    char name[KZ_BARE_NAME];
    bool narrow;
    shorten(spec->species, name, &narrow);
    kz_taxon taxon = taxon_of(row);
    return !narrow && is_accepted(tally, &taxon);
}

/* A filter that lists names has chosen each of them. */
static bool is_chosen_by_filter(const kz_records_spec *spec, const kz_row *row) {
    for (int i = KZ_IN_SPECIES; i <= KZ_IN_TAXON_KEY; i++)
        if (row->headings[i] && kz_filter_on(row, spec, row->headings[i]) >= 0)
            return true;
    return false;
}

bool kz_species_keep(kz_species_tally *tally, kz_record_table *table, const kz_row *row) {
    const kz_records_spec *spec = table->spec;
    kz_taxon taxon = taxon_of(row);
    if (!*taxon.name || is_same_taxon(&tally->first, &taxon) || is_chosen_by_filter(spec, row) ||
        (spec->synonyms.count > 0 && is_accepted(tally, &taxon)))
        return true;
    if (!*tally->first.name) {
        tally->first = taxon;
        return true;
    }
    return kz_record_doubt(table, row,
                           "several species would be taken as one, among them %s and %s. Choose "
                           "one with `species` (--species), and list any that are to count as it "
                           "under `synonyms` (--synonym)",
                           tally->first.name, taxon.name);
}
