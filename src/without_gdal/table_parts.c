/* Without GDAL a table can only be text. */
#include "io/table/table_parts.h"

#include "without_gdal/missing.h"

bool kz_table_parts_open(kz_table_parts *parts, const char *path, kz_error *error) {
    *parts = (kz_table_parts){.path = path};
    (void)kz_needs_gdal(error, "a table in any form but plain text");
    kz_error_prefix(error, "%s", path);
    return false;
}

void kz_table_parts_close(kz_table_parts *parts) {
    (void)parts;
}

bool kz_table_part_write(const kz_table_parts *parts, const kz_table_part *part, bool whole,
                         FILE *text, kz_error *error) {
    (void)parts, (void)part, (void)whole, (void)text;
    return kz_needs_gdal(error, "a table in any form but plain text");
}
