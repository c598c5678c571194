/* A map to compare, from whichever kind of file holds it. */
#pragma once

#include "io/raster.h"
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
    kz_warp warp;
    kz_records_spec records; /* apart from the file */
    bool count_absences;     /* any record marks its cell, as a mask of surveys needs */
} kz_evidence_spec;

/* Must stay where it is while it is open. */
typedef struct {
    kz_evidence_spec spec;
    kz_raster *raster;
    int band;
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

/* Whether it is the share of an ensemble's replicates in which each cell is occupied. */
bool kz_evidence_is_probability(const kz_evidence *evidence);

/* NULL for records and vectors. */
const kz_grid *kz_evidence_grid(const kz_evidence *evidence);

/* rows x cols values, which the caller frees; NaN where there is no data. Records add up
 * their counts, which are 1 unless stated. */
double *kz_evidence_read(kz_evidence *evidence, const kz_grid *grid, const kz_notes *notes,
                         kz_error *error);
