#include "scenario/schema/key_path.h"

#include <string.h>

bool kz_is_same_key(const char *a, const char *b) {
    for (;;) {
        a += strspn(a, ".[]");
        b += strspn(b, ".[]");
        size_t length = strcspn(a, ".[]");
        if (length != strcspn(b, ".[]") || strncmp(a, b, length) != 0 || !length)
            return !*a && !*b;
        a += length;
        b += length;
    }
}
