#include "io/code_names.h"

#include "base/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 512 };

bool kz_code_names_add(kz_code_names *names, double code, const char *name, kz_error *error) {
    char line[NAME_BYTES];
    if (!*kz_utf8_line(name, line, sizeof line))
        return true;
    if (names->count == names->room) {
        size_t room = 2 * names->room + 64;
        kz_code_name *items = realloc(names->items, room * sizeof *items);
        if (!items)
            return kz_fail(error, "out of memory for %zu names", room);
        names->items = items;
        names->room = room;
    }
    names->items[names->count] = (kz_code_name){code, strdup(line)};
    return names->items[names->count++].name || kz_fail(error, "out of memory");
}

static int by_code(const void *first, const void *second) {
    double a = ((const kz_code_name *)first)->code;
    double b = ((const kz_code_name *)second)->code;
    return (a > b) - (a < b);
}

static int by_name(const void *first, const void *second) {
    return strcmp(((const kz_code_name *)first)->name, ((const kz_code_name *)second)->name);
}

static int by_code_and_name(const void *first, const void *second) {
    int order = by_code(first, second);
    return order ? order : by_name(first, second);
}

/* Returns the first name that was repeated, or NULL. */
static const char *sort_and_drop_repeats(kz_code_names *names,
                                         int (*order)(const void *, const void *)) {
    if (names->count == 0)
        return NULL;
    qsort(names->items, names->count, sizeof *names->items, order);
    const char *repeated = NULL;
    kz_code_name *last = names->items;
    for (kz_code_name *item = last + 1; item < names->items + names->count; item++) {
        if (order(last, item) != 0) {
            *++last = *item;
            continue;
        }
        repeated = repeated ? repeated : last->name;
        free(item->name);
    }
    names->count = (size_t)(last - names->items) + 1;
    return repeated;
}

bool kz_code_names_sort(kz_code_names *names, kz_error *error) {
    sort_and_drop_repeats(names, by_code_and_name);
    for (size_t i = 1; i < names->count; i++)
        if (names->items[i].code == names->items[i - 1].code)
            return kz_refuse(error, "the code %.15g has two names, \"%s\" and \"%s\"; keep one",
                             names->items[i].code, names->items[i - 1].name, names->items[i].name);
    return true;
}

const char *kz_code_names_number(kz_code_names *names) {
    const char *repeated = sort_and_drop_repeats(names, by_name);
    for (size_t i = 0; i < names->count; i++)
        names->items[i].code = (double)i + 1;
    return repeated;
}

static const kz_code_name *find(const kz_code_names *names, kz_code_name key,
                                int (*order)(const void *, const void *)) {
    return names && names->count ? bsearch(&key, names->items, names->count, sizeof key, order)
                                 : NULL;
}

double kz_code_numbered(const kz_code_names *names, const char *text) {
    char line[NAME_BYTES];
    kz_code_name key = {.name = kz_utf8_line(text, line, sizeof line)};
    const kz_code_name *found = find(names, key, by_name);
    return found ? found->code : NAN;
}

const char *kz_code_name_of(const kz_code_names *names, double code) {
    const kz_code_name *found = isnan(code) ? NULL : find(names, (kz_code_name){code, 0}, by_code);
    return found ? found->name : NULL;
}

enum { CODE, NAME, COLUMNS };

static bool read_row(void *names, const kz_row *row, kz_error *error) {
    double code;
    if (!kz_row_number(row, CODE, &code, error))
        return false;
    if (isnan(code))
        return true;
    if (code != floor(code))
        return kz_row_refuse(row, CODE, "a code is a whole number", error);
    return kz_code_names_add(names, code, row->fields[NAME], error);
}

bool kz_code_names_read(kz_code_names *names, const kz_table_source *table, const char *code_column,
                        const char *name_column, kz_error *error) {
    const kz_column columns[COLUMNS] = {
        [CODE] = {"names_from.code", code_column,
                  KZ_NAMES("code", "value", "id", "number", "fips", "geoid", "*code", "*no", "*id"),
                  true},
        [NAME] = {"names_from.name", name_column,
                  KZ_NAMES("name", "label", "*name", "region", "zone", "county", "province",
                           "district", "state", "country", "category", "class"),
                  true},
    };
    return kz_table_read(table, columns, COLUMNS, read_row, names, error) &&
           (names->count > 0 ||
            kz_refuse(error, "%s has no row with a code and a name", table->path));
}

void kz_code_names_free(kz_code_names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i].name);
    free(names->items);
    *names = (kz_code_names){0};
}
