/* When each cell was first recorded and in which years it was visited, around a forecast's start.
 */
#pragma once

#include "io/records/records.h"

#define KZ_NOT_YET INT32_MAX

enum { KZ_PAST_YEARS = 24, KZ_COMING_YEARS = 40 };

typedef struct {
    const kz_grid *grid;
    kz_date start;  /* the first day that is forecast */
    kz_date *first; /* the last day that a cell's first record can mean, or KZ_NOT_YET */

    /* NULL until visits are added. */
    uint64_t *visited;    /* bit KZ_PAST_YEARS + y is set by a visit in year y from the start */
    kz_date *first_visit; /* since the start, or KZ_NOT_YET */
} kz_dated_cells;

/* With no record yet. Free it also after a failure. */
bool kz_dated_cells_create(kz_dated_cells *dated, const kz_grid *grid, kz_date start,
                           kz_error *error);
void kz_dated_cells_free(kz_dated_cells *dated);

/* Whole years from the start, rounded down: the year before it is -1. */
int kz_years_from(kz_date start, kz_date day);

typedef struct {
    kz_records_spec spec;     /* whose `from` is ignored */
    const char *replaced_crs; /* as in kz_places */
    bool as_presences, as_visits;
    bool starts_run; /* a presence that may be from before the start is taken to be */
} kz_dating_records;

/* A table without dates adds nothing. Records less precise than a cell are left out. */
bool kz_date_by_records(kz_dated_cells *dated, const kz_dating_records *source, kz_error *error);

/* Whether a map whose values above 0 lie in that range may hold years of first record. */
bool kz_may_be_years(double least, double greatest);
