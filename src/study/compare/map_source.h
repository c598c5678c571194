/* A map to compare, from whichever kind of file holds it. */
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

enum { KZ_LAST_SNAPSHOT = -1 };

typedef struct {
    const char *path;
    kz_map_source_kind kind;
    const char *variable; /* a result's default is `probability`, or else `abundance` */
    int step;             /* of a result; or KZ_LAST_SNAPSHOT */
    int band;             /* of a raster that has several; 0 if not chosen */
    bool has_nodata;
    double nodata;           /* a raster's further mark for no data; NaN says that it has none */
    kz_warp warp;            /* may change from one reading to the next */
    kz_records_spec records; /* apart from the file */
    bool uses_counts;        /* and not only which cells have a record */
    bool count_absences;     /* any record marks its cell, as a mask of surveys needs */
} kz_map_source_spec;

/* A raster's own values under the grid, before any warping. */
typedef struct {
    double lowest, highest, least_positive, greatest_negative;
    bool has_fractions;
} kz_seen_values;

#define KZ_NO_VALUES ((kz_seen_values){INFINITY, -INFINITY, INFINITY, -INFINITY, false})

/* Must stay where it is while it is open. */
typedef struct {
    kz_map_source_spec spec;
    kz_raster *raster;
    int band;
    kz_raster_labels labels;
    kz_seen_values seen;
    kz_fill_search fill_search;
    struct {
        bool happened;
        bool wanted; /* the raster now gives what rounding took */
    } rounding;
    kz_result *result;
    const kz_result_map *map;
    int snapshot;
} kz_map_source;

kz_map_source_kind kz_map_source_kind_of(const char *path);

/* Reads the header of what `spec` names. */
bool kz_map_source_open(kz_map_source *source, const kz_notes *notes, kz_error *error);
void kz_map_source_close(kz_map_source *source);

/* Goes to the snapshot of a result that `spec` names. */
bool kz_map_source_seek(kz_map_source *source, kz_error *error);

/* The last day of a raster's band, or of the records on the grid; KZ_NO_DATE if it states none. */
bool kz_map_source_date(const kz_map_source *source, const kz_grid *grid, kz_date *date,
                        kz_error *error);

bool kz_map_source_is_warped(const kz_map_source *source, const kz_grid *grid);

/* Whether it is the share of an ensemble's replicates in which each cell is occupied. */
bool kz_map_source_is_probability(const kz_map_source *source);

/* NULL for records and vectors. */
const kz_grid *kz_map_source_grid(const kz_map_source *source);

/* rows x cols values, which the caller frees; NaN where there is no data. Records add up
 * their counts, which are 1 unless stated. */
double *kz_map_source_read(kz_map_source *source, const kz_grid *grid, const kz_notes *notes,
                           kz_error *error);
