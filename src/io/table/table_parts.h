/* The tables within a file that GDAL reads: an archive's members, sheets, and layers of points. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef enum {
    KZ_PART_TEXT,
    KZ_PART_SHEET,
    KZ_PART_ATTRIBUTES, /* of a layer without points */
    KZ_PART_POINTS,
} kz_table_part_kind;

typedef struct {
    kz_table_part_kind kind;
    char *name;
    bool has_shapes;     /* lines or polygons */
    bool aside;          /* read only if the user names it */
    const char *axes[2]; /* the headings of points */
    char *crs;           /* of points; NULL if unstated, or longitude and latitude */
    char *member;        /* of text: the path by which GDAL opens it */
    void *dataset, *layer;
} kz_table_part;

typedef struct {
    const char *path;
    kz_table_part *parts;
    int count;
} kz_table_parts;

/* `parts` is to be closed even after a failure. */
bool kz_table_parts_open(kz_table_parts *parts, const char *path, kz_error *error);
void kz_table_parts_close(kz_table_parts *parts);

/* Writes a part as text: all, or enough to find its header. Sheets and layers get tabs between
 * their fields and a line for each row. Points have x and y first. */
bool kz_table_part_write(const kz_table_parts *parts, const kz_table_part *part, bool whole,
                         FILE *text, kz_error *error);
