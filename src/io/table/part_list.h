/* The list of tables that a file holds. */
#pragma once

#include "base/error.h"

typedef enum {
    KZ_PART_TEXT,
    KZ_PART_SHEET,
    KZ_PART_ATTRIBUTES, /* of a layer without points */
    KZ_PART_POINTS,
} kz_table_part_kind;

typedef struct {
    kz_table_part_kind kind;
    char *name;
    bool has_shapes; /* lines or polygons */
    bool only_if_named;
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

/* Lengthens the list. NULL if memory runs out. */
kz_table_part *kz_table_parts_add(kz_table_parts *parts, const char *name, kz_error *error);
