/* A map to compare, from whichever kind of file holds it. */
#pragma once

#include "io/raster.h"
#include "io/raster_labels.h"
#include "io/records.h"
#include "io/result_reader.h"

typedef enum {
    KZ_EVIDENCE_RASTER,
    KZ_EVIDENCE_RESULT,
    KZ_EVIDENCE_RECORDS,
    KZ_EVIDENCE_VECTOR,
} kz_evidence_kind;

enum { KZ_LAST_SNAPSHOT = -1 };

typedef struct {
    const char *path;
    kz_evidence_kind kind;
    const char *variable; /* a result's default is `probability`, or else `abundance` */
    int step;             /* of a result; or KZ_LAST_SNAPSHOT */
    int band;             /* of a raster that has several; 0 if not chosen */
    bool has_nodata;
    double nodata;           /* a raster's further mark for no data; NaN says that it has none */
    kz_warp warp;            /* may change from one reading to the next */
    kz_records_spec records; /* apart from the file */
    bool uses_counts;        /* and not only which cells have a record */
    bool count_absences;     /* any record marks its cell, as a mask of surveys needs */
} kz_evidence_spec;

/* A raster's own values under the grid, before any warping. */
typedef struct {
    double lowest, highest, least_positive, greatest_negative;
    bool has_fractions;
} kz_seen_values;

#define KZ_NO_VALUES ((kz_seen_values){INFINITY, -INFINITY, INFINITY, -INFINITY, false})

/* Must stay where it is while it is open. */
typedef struct {
    kz_evidence_spec spec;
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
} kz_evidence;

kz_evidence_kind kz_evidence_kind_of(const char *path);

/* Reads the header of what `spec` names. */
bool kz_evidence_open(kz_evidence *evidence, const kz_notes *notes, kz_error *error);
void kz_evidence_close(kz_evidence *evidence);

/* Goes to the snapshot of a result that `spec` names. */
bool kz_evidence_seek(kz_evidence *evidence, kz_error *error);

/* The last day of a raster's band, or of the records on the grid; KZ_NO_DATE if it states none. */
bool kz_evidence_date(const kz_evidence *evidence, const kz_grid *grid, kz_date *date,
                      kz_error *error);

bool kz_evidence_is_warped(const kz_evidence *evidence, const kz_grid *grid);

/* Whether it is the share of an ensemble's replicates in which each cell is occupied. */
bool kz_evidence_is_probability(const kz_evidence *evidence);

/* NULL for records and vectors. */
const kz_grid *kz_evidence_grid(const kz_evidence *evidence);

/* rows x cols values, which the caller frees; NaN where there is no data. Records add up
 * their counts, which are 1 unless stated. */
double *kz_evidence_read(kz_evidence *evidence, const kz_grid *grid, const kz_notes *notes,
                         kz_error *error);
