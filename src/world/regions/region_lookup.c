#include "world/regions/region_lookup.h"

#include "base/units.h"
#include "io/code_names.h"
#include "world/layers/layer_names.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { NAME_LETTERS = 96 };

typedef struct kz_folded_name {
    wchar_t letters[NAME_LETTERS];
    int32_t region;
} folded_name;

/* Its letters and digits in lower case. A spreadsheet drops the zeros before a code like 01001. */
static folded_name fold(const kz_region_lookup *lookup, const char *name) {
    folded_name folded = {0};
    if (!name[strspn(name, "0123456789")])
        while (name[0] == '0' && name[1])
            name++;
    locale_t before = uselocale(lookup->unicode);
    size_t count = 0;
    for (size_t left = strlen(name); left && count + 1 < NAME_LETTERS;) {
        wchar_t letter;
        size_t bytes = mbrtowc(&letter, name, left, &(mbstate_t){0});
        if (bytes > left) { /* not UTF-8, so most likely Latin-1 */
            letter = (unsigned char)*name;
            bytes = 1;
        }
        if (iswalnum((wint_t)letter))
            folded.letters[count++] = (wchar_t)towlower((wint_t)letter);
        name += bytes;
        left -= bytes;
    }
    uselocale(before);
    return folded;
}

static int by_letters(const void *a, const void *b) {
    return wcscmp(((const folded_name *)a)->letters, ((const folded_name *)b)->letters);
}

static bool has_own_codes(const kz_layer_spec *layer, bool *has_codes, kz_error *error) {
    kz_code_names numbered = {0};
    bool ok = kz_layer_attribute_names(layer, &numbered, NULL, error);
    *has_codes = numbered.count == 0 && !layer->basemap;
    kz_code_names_free(&numbered);
    return ok;
}

bool kz_region_lookup_open(kz_region_lookup *lookup, const kz_region_codes *regions,
                           kz_error *error) {
    const kz_code_names *names = regions->names;
    *lookup = (kz_region_lookup){regions, .unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    if (!lookup->unicode)
        return kz_fail(error, "the locale C.UTF-8 is missing");
    lookup->folded = kz_allocate(names->count, sizeof *lookup->folded, error);
    if (!lookup->folded)
        return false;
    folded_name *list = lookup->folded;
    for (size_t i = 0; i < names->count; i++) {
        list[i] = fold(lookup, names->items[i].name);
        int32_t region = kz_region_with_code(regions, names->items[i].code);
        list[i].region = region == KZ_NO_REGION ? KZ_REGION_OFF_MAP : region;
    }
    qsort(list, names->count, sizeof *list, by_letters);
    for (size_t i = 0; i < names->count; i++)
        if (lookup->count && by_letters(&list[lookup->count - 1], &list[i]) == 0)
            list[lookup->count - 1].region = KZ_REGION_AMBIGUOUS;
        else
            list[lookup->count++] = list[i];
    return has_own_codes(regions->spec, &lookup->has_codes, error);
}

void kz_region_lookup_close(kz_region_lookup *lookup) {
    if (lookup->unicode)
        freelocale(lookup->unicode);
    free(lookup->folded);
}

int32_t kz_region_named(const kz_region_lookup *lookup, const char *name) {
    folded_name wanted = fold(lookup, name);
    const folded_name *found =
        bsearch(&wanted, lookup->folded, lookup->count, sizeof wanted, by_letters);
    return found && *wanted.letters ? found->region : KZ_NO_REGION;
}

int32_t kz_region_numbered(const kz_region_lookup *lookup, const char *digits) {
    double code;
    if (!lookup->has_codes || !kz_parse_number(digits, &code))
        return KZ_NO_REGION;
    int32_t region = kz_region_with_code(lookup->regions, code);
    return region == KZ_NO_REGION && kz_code_name_of(lookup->regions->names, code)
               ? KZ_REGION_OFF_MAP
               : region;
}
