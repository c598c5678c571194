#include "scenario/varied.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

static bool has_part(const char *key, const char *names) {
    for (const char *part = key; *part; part += strspn(part, ".[] ")) {
        char name[KZ_BARE_NAME];
        int length = (int)strcspn(part, ".[] ");
        snprintf(name, sizeof name, "%.*s", length, part);
        if (kz_is_among(name, names))
            return true;
        part += length;
    }
    return false;
}

bool kz_is_varied(const kz_varied *varied, const char *groups, const char *names) {
    for (int i = 0; i < varied->count; i++)
        if (has_part(varied->keys[i], groups) && has_part(varied->keys[i], names))
            return true;
    return false;
}
