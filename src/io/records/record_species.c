#include "io/records/record_species.h"

#include "base/misspelling.h"
#include "io/records/species_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool has_names(const kz_row *row) {
    return row->headings[KZ_IN_SPECIES] || row->headings[KZ_IN_SCIENTIFIC_NAME] ||
           (row->headings[KZ_IN_GENUS] && row->headings[KZ_IN_EPITHET]);
}

/* The row's `species`, after its genus if that has a column of its own. */
static const char *species_of(const kz_row *row, char joined[KZ_BARE_NAME]) {
    const char *species = kz_record_field(row, KZ_IN_SPECIES);
    const char *genus = kz_record_field(row, KZ_IN_GENUS);
    if (!*species && !*kz_record_field(row, KZ_IN_SCIENTIFIC_NAME))
        species = kz_record_field(row, KZ_IN_EPITHET);
    if (!*species && !has_names(row) && !row->headings[KZ_IN_COMMON_NAME])
        return genus;
    size_t length = strlen(genus);
    bool has_genus = strncasecmp(species, genus, length) == 0 && species[length] &&
                     strchr(" _", species[length]);
    if (!*genus || !*species || has_genus ||
        (!islower((unsigned char)*species) && strpbrk(species, " .")))
        return species;
    *joined = '\0';
    kz_append(joined, KZ_BARE_NAME, "%s %s", genus, species);
    return joined;
}

static kz_taxon taxon_of(const kz_row *row) {
    char joined[KZ_BARE_NAME];
    const char *accepted = species_of(row, joined);
    const char *given = kz_record_field(row, KZ_IN_SCIENTIFIC_NAME);
    kz_species_name name = kz_species_name_of(given, true);
    /* A database may file a hybrid under one of its parents. */
    bool hybrid = name.hybrid && (!*accepted || !strncasecmp(given, accepted, strlen(accepted)));
    if (*accepted && !hybrid)
        name = kz_species_name_of(accepted, accepted == joined);
    kz_taxon taxon = {.hybrid = name.hybrid};
    memcpy(taxon.name, name.text, sizeof taxon.name);
    if (hybrid)
        return taxon;
    kz_append(taxon.key, sizeof taxon.key, "%s", kz_record_field(row, KZ_IN_TAXON_KEY));
    kz_append(taxon.common, sizeof taxon.common, "%s", kz_record_field(row, KZ_IN_COMMON_NAME));
    if (!has_names(row) && row->headings[KZ_IN_COMMON_NAME])
        memcpy(taxon.name, kz_species_name_of(taxon.common, false).text, sizeof taxon.name);
    return taxon;
}

static bool is_same_text(const char *one, const char *other) {
    return *one && strcasecmp(one, other) == 0;
}

/* Whatever their hyphens and spaces. */
static bool is_same_name(const char *one, const char *other) {
    char bare[2][KZ_BARE_NAME];
    return is_same_text(one, other) ||
           (tolower((unsigned char)*one) == tolower((unsigned char)*other) &&
            is_same_text(kz_bare_name(one, bare[0]), kz_bare_name(other, bare[1])));
}

static const char *epithet_of(const char *name) {
    return name + strcspn(name, " ");
}

/* One epithet in two genera is one species only if the genus is abbreviated, or the common names
 * agree: Lonicera japonica is not Reynoutria japonica. */
static bool is_same_taxon(const kz_taxon *one, const kz_taxon *other) {
    if (is_same_name(one->name, other->name) || is_same_text(one->key, other->key))
        return true;
    return is_same_text(epithet_of(one->name), epithet_of(other->name)) &&
           (kz_abbreviates(one->name, other->name) || kz_abbreviates(other->name, one->name) ||
            is_same_text(one->common, other->common));
}

/* An author or a subspecies may follow a scientific name, but no other parent. */
static bool has_name(const kz_row *row, const char *wanted, bool hybrids_too) {
    kz_species_name name = kz_species_name_of(wanted, false);
    size_t length = strlen(wanted);
    if (!name.hybrid && !hybrids_too && taxon_of(row).hybrid)
        return false;
    char joined[KZ_BARE_NAME];
    const char *texts[] = {kz_record_field(row, KZ_IN_SCIENTIFIC_NAME),
                           kz_record_field(row, KZ_IN_SPECIES), species_of(row, joined)};
    for (int i = 0; i < (texts[2] == texts[1] ? 2 : 3); i++) {
        const char *text = texts[i];
        if ((strncasecmp(text, wanted, length) == 0 && (!text[length] || text[length] == ' ')) ||
            is_same_name(text, wanted) ||
            (!name.narrow && is_same_name(kz_species_name_of(text, i == 0).text, name.text)))
            return true;
    }
    return is_same_name(kz_record_field(row, KZ_IN_COMMON_NAME), wanted);
}

static bool has_synonym(const kz_records_spec *spec, const kz_row *row) {
    for (int i = 0; i < spec->synonyms.count; i++)
        if (has_name(row, spec->synonyms.words[i], false))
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
    kz_species_name wanted = kz_species_name_of(spec->species, false);
    bool abbreviated = !wanted.narrow && kz_abbreviates(taxon.name, wanted.text);
    if (abbreviated)
        memcpy(taxon.name, wanted.text, sizeof taxon.name);
    if (abbreviated || has_name(row, spec->species, false) || has_synonym(spec, row)) {
        tally->accepted[tally->accepted_count] = taxon;
        tally->accepted_count += *taxon.name || tally->accepted_count == 0;
        return;
    }
    if (strncasecmp(taxon.name, wanted.text, 1) == 0 &&
        is_same_text(epithet_of(taxon.name), epithet_of(wanted.text)))
        tally->same_epithet = taxon;
    if (tally->accepted_count == 0 && *taxon.name && !strstr(tally->guess.all, taxon.name)) {
        tally->guess.typed = spec->species;
        kz_suggestion_offer(&tally->guess, taxon.name);
    }
}

bool kz_species_check(kz_species_tally *tally, kz_record_table *table, const kz_row *row) {
    const char *species = table->spec->species;
    if (species && !has_names(row) && !row->headings[KZ_IN_COMMON_NAME] &&
        !row->headings[KZ_IN_GENUS])
        return kz_refuse(
            table->error,
            "%s has no column of species; name it with `columns.species` (--column species=NAME)",
            row->path);
    return !species || tally->accepted_count > 0 || table->summary.count == 0 ||
           kz_refuse_doubtful(table->notes, table->error, "%s: no row is of the species \"%s\"; %s",
                              row->path, species, kz_suggestion_advice(&tally->guess));
}

/* The wanted name that the row's nearly spells, or NULL. A database's names are checked ones. */
static const char *misspelt(const kz_records_spec *spec, const kz_row *row, const kz_taxon *taxon) {
    if (*taxon->key || row->headings[KZ_IN_DOWNLOAD] || taxon->hybrid)
        return NULL;
    for (int i = -1; i < spec->synonyms.count; i++) {
        const char *wanted = i < 0 ? spec->species : spec->synonyms.words[i];
        kz_species_name name = kz_species_name_of(wanted, false);
        const char *epithet = strchr(name.text, ' ');
        if ((epithet && is_same_text(taxon->name, epithet + 1)) ||
            (!is_same_name(taxon->name, name.text) &&
             kz_is_misspelling_of(taxon->name, name.text)) ||
            kz_is_misspelling_of(taxon->common, wanted))
            return wanted;
    }
    return NULL;
}

static bool is_distinct(const kz_records_spec *spec, const kz_row *row) {
    for (int i = 0; i < spec->distinct.count; i++)
        if (has_name(row, spec->distinct.words[i], false))
            return true;
    return false;
}

bool kz_species_match(const kz_species_tally *tally, kz_record_table *table, const kz_row *row,
                      bool *wanted) {
    const kz_records_spec *spec = table->spec;
    *wanted = !spec->species || has_name(row, spec->species, spec->begun_by_0_1) ||
              has_synonym(spec, row);
    if (*wanted || spec->begun_by_0_1 || is_distinct(spec, row))
        return true;
    kz_taxon taxon = taxon_of(row);
    *wanted = !kz_species_name_of(spec->species, false).narrow && is_accepted(tally, &taxon);
    const char *near = *wanted ? NULL : misspelt(spec, row, &taxon);
    if (*wanted && kz_abbreviates(taxon.name, tally->same_epithet.name) &&
        !is_accepted(tally, &tally->same_epithet))
        near = spec->species;
    return !near ||
           kz_refuse_doubtful_row(table, row,
                                  "\"%s\" may be meant for \"%s\". If it is, list it under "
                                  "`synonyms` (--synonym); if it is another species, under "
                                  "`distinct` (--distinct)",
                                  *taxon.name ? taxon.name : taxon.common, near);
}

/* A filter that lists names has chosen each of them. */
static bool is_chosen_by_filter(const kz_records_spec *spec, const kz_row *row) {
    for (int i = KZ_IN_SPECIES; i <= KZ_IN_EPITHET; i++)
        if (row->headings[i] && (i != KZ_IN_GENUS || !has_names(row)) &&
            kz_filter_on(row, spec, row->headings[i]) >= 0)
            return true;
    return false;
}

bool kz_species_keep(kz_species_tally *tally, kz_record_table *table, const kz_row *row) {
    const kz_records_spec *spec = table->spec;
    kz_taxon taxon = taxon_of(row);
    if (kz_abbreviates(tally->first.name, taxon.name))
        tally->first = taxon;
    if (spec->any_species || !*taxon.name || is_same_taxon(&tally->first, &taxon) ||
        is_chosen_by_filter(spec, row) || (spec->synonyms.count > 0 && is_accepted(tally, &taxon)))
        return true;
    if (!*tally->first.name) {
        tally->first = taxon;
        return true;
    }
    return kz_refuse_doubtful_row(
        table, row,
        "several species would be taken as one, among them %s and %s. Choose "
        "one with `species` (--species), and list any that are to count as it "
        "under `synonyms` (--synonym). If these are not the recorded species, "
        "name their column with `columns.species`, or set that to \"\"",
        tally->first.name, taxon.name);
}
