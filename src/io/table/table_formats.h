/* The kinds of file that hold tables, by their names. */
#pragma once

#include <stdbool.h>

typedef enum {
    KZ_TABLE_UNKNOWN, /* read as text where a table is asked for */
    KZ_TABLE_TEXT,
    /* These take GDAL. */
    KZ_TABLE_GZIP,
    KZ_TABLE_ZIP,
    KZ_TABLE_WORKBOOK,
    KZ_TABLE_FEATURES,
} kz_table_format;

kz_table_format kz_table_format_of(const char *path);

/* Whether other files are read with it, as with a shapefile. */
bool kz_table_has_companions(const char *path);
