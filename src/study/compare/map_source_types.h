/* What names a map to compare, and what is known of one that is open. */
#pragma once

#include "io/raster/raster.h"
#include "io/raster/raster_labels.h"
#include "io/records/records.h"
#include "result/reader.h"

typedef enum {
    KZ_MAP_SOURCE_RASTER,
    KZ_MAP_SOURCE_RESULT,
    KZ_MAP_SOURCE_RECORDS,
    KZ_MAP_SOURCE_VECTOR,
} kz_map_source_kind;

enum { KZ_LAST_SNAPSHOT = -1, KZ_ZERO_AS_LAST = 1000000 };

typedef struct {
    const char *path;
    const kz_memory_input *memory; /* a list, in which `path` is looked up first */
    kz_map_source_kind kind;
    const char *variable; /* a result's default is `probability`, or else `abundance` */
    bool of_records;      /* a forecast's default is then `probability_recorded` */
    int step;             /* of a result; or KZ_LAST_SNAPSHOT */
    int band;             /* of a raster that has several; 0 if not chosen */
    bool has_nodata;
    double nodata;           /* a raster's further nodata value; NaN says that it has none */
    kz_warp warp;            /* may change from one reading to the next */
    kz_records_spec records; /* apart from the file */
    bool uses_counts;        /* and not only which cells have a record */
    bool count_absences;     /* any record marks its cell, as a mask of surveys needs */
} kz_map_source_spec;

/* A raster's own values under the grid, before any warping. */
typedef struct {
    double lowest, highest, least_positive, greatest_negative;
    bool has_fractions;
} kz_value_summary;

#define KZ_NO_VALUES ((kz_value_summary){INFINITY, -INFINITY, INFINITY, -INFINITY, false})

/* Must stay where it is while it is open. */
typedef struct {
    kz_map_source_spec spec;
    kz_raster *raster;
    int band;
    kz_raster_labels labels;
    kz_value_summary seen;
    kz_fill_search fill_search;
    bool holds_years;  /* of first record */
    bool zero_is_last; /* a reading now gives KZ_ZERO_AS_LAST for 0 */
    struct {
        bool happened; /* a count was too large for a float */
        bool wanted;   /* a reading now gives the rounding errors, not the values */
    } rounding;
    kz_result *result;
    const kz_result_map *map;
    int snapshot;
} kz_map_source;
