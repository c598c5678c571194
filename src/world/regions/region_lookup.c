#include "world/regions/region_lookup.h"

#include "base/text.h"
#include "base/units.h"
#include "io/code_names.h"
#include "world/layers/layer_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define KINDS "county|co|parish|borough|province|district|department|municipality|prefecture|canton"

enum { NAME_LETTERS = 96 };

typedef struct kz_folded_name {
    wchar_t letters[NAME_LETTERS];
    int32_t region;
    int kind; /* the place in KINDS of a word that was taken off, or -1 */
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

static void remove_accents(const kz_region_lookup *lookup, folded_name *name) {
    folded_name given = *name;
    size_t count = 0;
    locale_t before = uselocale(lookup->unicode);
    for (wchar_t *letter = given.letters; *letter; letter++) {
        char ascii[8] = "";
        bool has_ascii =
            *letter >= 128 &&
            iconv(lookup->to_ascii, &(char *){(char *)letter}, &(size_t){sizeof *letter},
                  &(char *){ascii}, &(size_t){sizeof ascii - 1}) != (size_t)-1 &&
            isalpha((unsigned char)*ascii);
        for (const char *at = ascii; has_ascii && *at && count + 1 < NAME_LETTERS; at++)
            name->letters[count++] = (unsigned char)*at;
        if (!has_ascii && count + 1 < NAME_LETTERS)
            name->letters[count++] = *letter;
    }
    name->letters[count] = 0;
    uselocale(before);
}

/* Without accents, and without a last or first word that is among `kinds`. */
static folded_name fold_loosely(const kz_region_lookup *lookup, const char *name,
                                const char *kinds) {
    char text[4 * NAME_LETTERS] = "";
    kz_append(text, sizeof text, "%s", name);
    char *first = strchr(text, ' ');
    char *last = strrchr(text, ' ');
    const char *rest = name;
    char word[KZ_BARE_NAME];
    int kind = last ? kz_place_among(kz_bare_name(last, word), kinds) : -1;
    if (kind >= 0) {
        *last = '\0';
        rest = text;
    } else if (first) {
        *first = '\0';
        kind = kz_place_among(kz_bare_name(text, word), kinds);
        rest = kind >= 0 ? first + 1 : name;
    }
    folded_name folded = fold(lookup, rest);
    remove_accents(lookup, &folded);
    folded.kind = kind;
    return folded;
}

static int by_letters(const void *a, const void *b) {
    return wcscmp(((const folded_name *)a)->letters, ((const folded_name *)b)->letters);
}

/* Returns how many differ. */
static size_t sort_and_merge(folded_name *list, size_t count) {
    size_t kept = 0;
    qsort(list, count, sizeof *list, by_letters);
    for (size_t i = 0; i < count; i++)
        if (kept && by_letters(&list[kept - 1], &list[i]) == 0)
            list[kept - 1].region = KZ_REGION_AMBIGUOUS;
        else
            list[kept++] = list[i];
    return kept;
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
    iconv_t to_ascii = iconv_open("ASCII//TRANSLIT", "WCHAR_T");
    if ((intptr_t)to_ascii == -1)
        return kz_fail(error, "iconv cannot convert names to ASCII");
    lookup->to_ascii = to_ascii;
    lookup->folded = kz_allocate(names->count, sizeof *lookup->folded, error);
    lookup->loose = kz_allocate(names->count, sizeof *lookup->loose, error);
    if (!lookup->folded || !lookup->loose)
        return false;
    folded_name *list = lookup->folded;
    for (size_t i = 0; i < names->count; i++) {
        list[i] = fold(lookup, names->items[i].name);
        int32_t region = kz_region_with_code(regions, names->items[i].code);
        list[i].region = region == KZ_NO_REGION ? KZ_REGION_OFF_MAP : region;
        /* Baltimore may be the county or the city, but Kansas City is never Kansas. */
        lookup->loose[i] = fold_loosely(lookup, names->items[i].name, KINDS "|city");
        lookup->loose[i].region = list[i].region;
    }
    lookup->count = sort_and_merge(list, names->count);
    lookup->loose_count = sort_and_merge(lookup->loose, names->count);
    return has_own_codes(regions->spec, &lookup->has_codes, error);
}

void kz_region_lookup_close(kz_region_lookup *lookup) {
    if (lookup->unicode)
        freelocale(lookup->unicode);
    if (lookup->to_ascii)
        iconv_close(lookup->to_ascii);
    free(lookup->folded);
    free(lookup->loose);
}

int32_t kz_region_named(const kz_region_lookup *lookup, const char *name) {
    folded_name wanted = fold(lookup, name);
    const folded_name *found =
        bsearch(&wanted, lookup->folded, lookup->count, sizeof wanted, by_letters);
    if (found)
        return *wanted.letters ? found->region : KZ_NO_REGION;
    wanted = fold_loosely(lookup, name, KINDS);
    found = bsearch(&wanted, lookup->loose, lookup->loose_count, sizeof wanted, by_letters);
    bool matches = found && *wanted.letters && found->region != KZ_REGION_AMBIGUOUS &&
                   (wanted.kind < 0 || found->kind < 0 || wanted.kind == found->kind);
    return matches ? found->region : KZ_NO_REGION;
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
