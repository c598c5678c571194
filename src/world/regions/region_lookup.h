/* Finds regions by their codes, or by their names whatever the case and punctuation. Failing
 * that, accents and a word such as "County" may differ, if only one region then matches. */
#pragma once

#include "world/regions/region_codes.h"

#include <iconv.h>
#include <locale.h>

/* What a search gives besides a region and KZ_NO_REGION. */
enum { KZ_REGION_OFF_MAP = -2, KZ_REGION_AMBIGUOUS = -3 };

typedef struct {
    const kz_region_codes *regions;
    bool has_codes; /* of its own, and not just numbers for its names */
    locale_t unicode;
    struct kz_folded_name *folded; /* sorted */
    size_t count;
    iconv_t to_ascii;
    struct kz_folded_name *loose; /* sorted, without accents and such words */
    size_t loose_count;
} kz_region_lookup;

/* Close it also after a failure. */
bool kz_region_lookup_open(kz_region_lookup *lookup, const kz_region_codes *regions,
                           kz_error *error);
void kz_region_lookup_close(kz_region_lookup *lookup);

int32_t kz_region_named(const kz_region_lookup *lookup, const char *name);
int32_t kz_region_numbered(const kz_region_lookup *lookup, const char *digits);
