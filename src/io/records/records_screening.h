/* Records that cannot be taken as they stand: imprecise places and outlying counts. */
#pragma once

#include "io/records/records.h"

/* Whether its uncertainty is more than the longer side of a cell. */
bool kz_record_is_imprecise(const kz_record *record, const kz_grid *grid);

/* For comparisons of single cells. Refuses if that leaves no record. */
bool kz_records_drop_imprecise(kz_records *records, const char *path, const kz_grid *grid,
                               kz_error *error);

/* The least count that is an outlier above the others; 0 if none is. */
bool kz_records_find_outlier(const kz_records *records, uint32_t *least, kz_error *error);

/* Refuses an uncertainty without a unit, if it could make its record imprecise. */
bool kz_records_check_units(const kz_records *records, const char *path, const kz_grid *grid,
                            const kz_notes *notes, kz_error *error);
