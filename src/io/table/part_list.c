#include "io/table/part_list.h"

#include "base/text.h"

#include <stdlib.h>

kz_table_part *kz_table_parts_add(kz_table_parts *parts, const char *name, kz_error *error) {
    kz_table_part *longer = realloc(parts->parts, ((size_t)parts->count + 1) * sizeof *longer);
    if (!longer) {
        kz_error_set(error, KZ_FAILED, "out of memory while reading %s", parts->path);
        return NULL;
    }
    parts->parts = longer;
    kz_table_part *part = &longer[parts->count++];
    *part = (kz_table_part){.name = kz_copy_text(name, error)};
    return part->name ? part : NULL;
}
