/* A map to compare, from whichever kind of file holds it. */
#pragma once

#include "study/compare/map_source_raster.h"
#include "study/compare/map_source_years.h"

kz_map_source_kind kz_map_source_kind_of(const kz_memory_input *memory, const char *path);

/* Reads the header of what `spec` names. */
bool kz_map_source_open(kz_map_source *source, const kz_notes *notes, kz_error *error);
void kz_map_source_close(kz_map_source *source);

/* Goes to the snapshot of a result that `spec` names. */
bool kz_map_source_seek(kz_map_source *source, kz_error *error);

/* The last day of a raster's band, or of the records on the grid; KZ_NO_DATE if it states none. */
bool kz_map_source_date(const kz_map_source *source, const kz_grid *grid, kz_date *date,
                        kz_error *error);

/* Whether it is records or years of first record, which are read up to a date. */
bool kz_map_source_has_records(const kz_map_source *source);

/* Adds the dates of its presences, or else of its visits, if it has any. */
bool kz_map_source_add_dates(kz_map_source *source, bool visits, kz_dated_cells *dated,
                             kz_error *error);

/* Whether it is the share of an ensemble's replicates in which each cell is occupied. */
bool kz_map_source_is_probability(const kz_map_source *source);

/* NULL for records and vectors. */
const kz_grid *kz_map_source_grid(const kz_map_source *source);

/* rows x cols values, which the caller frees; NaN where there is no data. Records add up
 * their counts, which are 1 unless stated. */
double *kz_map_source_read(kz_map_source *source, const kz_grid *grid, const kz_notes *notes,
                           kz_error *error);
