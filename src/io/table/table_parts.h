/* The tables within a file that GDAL reads: an archive's members, sheets, and layers of points. */
#pragma once

#include "io/table/part_list.h"

#include <stdio.h>

/* `parts` is to be closed even after a failure. */
bool kz_table_parts_open(kz_table_parts *parts, const char *path, kz_error *error);
void kz_table_parts_close(kz_table_parts *parts);

/* Writes a part as text: all, or enough to find its header. Sheets and layers get tabs between
 * their fields and a line for each row. Points have x and y first. */
bool kz_table_part_write(const kz_table_parts *parts, const kz_table_part *part, bool whole,
                         FILE *text, kz_error *error);
