/* Sheets and layers as the parts of a table's file. Call these inside kz_gdal_enter. */
#pragma once

#include "geo/gdal.h"
#include "io/table/part_list.h"

#include <stdio.h>

/* Adds those of the file itself, or of its `member`, which GDAL opens as `member_path`. */
bool kz_table_layers_list(kz_table_parts *parts, const char *member, const char *member_path,
                          kz_error *error);

bool kz_table_layer_write(const kz_table_part *part, const char *path, bool whole, FILE *text,
                          kz_error *error);
