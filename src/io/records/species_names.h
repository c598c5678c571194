/* The names of species, scientific or common, as tables write them. */
#pragma once

#include "base/text.h"

typedef struct {
    /* "Aus bus" without author or subspecies, also for "Aus x bus"; "Aus bus x cus"; or the whole
     * of a common name. */
    char text[KZ_BARE_NAME];
    bool hybrid; /* of two parents */
    bool narrow; /* a lower rank may follow the second word */
} kz_species_name;

/* Unless the text is known to be `scientific`, its form decides. */
kz_species_name kz_species_name_of(const char *text, bool scientific);

/* Whether it has the capital and the endings of a genus and an epithet. */
bool kz_looks_like_binomial(const char *text);

/* Whether the first is the second with its genus cut short: "Ae. albopictus". */
bool kz_abbreviates(const char *brief, const char *name);
