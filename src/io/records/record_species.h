/* Which species a row is of, and whether those that are kept are of one. */
#pragma once

#include "io/records/record_row.h"

enum { KZ_MAX_ACCEPTED = 16 };

typedef struct {
    char name[KZ_BARE_NAME]; /* as in kz_species_name; "" if the row has none */
    char key[32];            /* a database's number for it */
    char common[KZ_BARE_NAME];
    bool hybrid;
} kz_taxon;

/* Starts zeroed. */
typedef struct {
    kz_taxon accepted[KZ_MAX_ACCEPTED]; /* of the rows that have the wanted name */
    int accepted_count;
    kz_taxon first;        /* that was kept */
    kz_taxon same_epithet; /* of another genus, with the wanted initial and epithet */
    kz_suggestion guess;
} kz_species_tally;

/* For every row, in the first pass. */
void kz_species_count(kz_species_tally *tally, const kz_records_spec *spec, const kz_row *row);

/* Once, with any row: refuses a `species` that no row has. */
bool kz_species_check(kz_species_tally *tally, kz_record_table *table, const kz_row *row);

/* Refuses a row whose name may be a misspelling of the wanted one. */
bool kz_species_match(const kz_species_tally *tally, kz_record_table *table, const kz_row *row,
                      bool *wanted);

/* For each row that is kept: refuses a second species. */
bool kz_species_keep(kz_species_tally *tally, kz_record_table *table, const kz_row *row);
