/* A raster of each cell's year of first record, where 0 is never. It is read as records are. */
#pragma once

#include "study/compare/map_source_types.h"
#include "world/dated_cells.h"

/* Whether an open raster's values above 0 all look like years. It reads the raster. */
bool kz_map_source_looks_like_years(kz_map_source *source, const kz_grid *grid, bool *years,
                                    kz_error *error);

/* From then on it is read as years. Refuses a raster that has none. */
bool kz_map_source_take_as_years(kz_map_source *source, const kz_grid *grid, kz_error *error);

/* 1 in the cells that were recorded by `until`, if there is one. */
bool kz_map_source_read_years(kz_map_source *source, const kz_grid *grid, double *values,
                              const kz_notes *notes, kz_error *error);

/* The last day of its latest year up to `until`, or KZ_NO_DATE. */
kz_date kz_map_source_last_year(const kz_map_source *source);

bool kz_map_source_date_by_years(kz_map_source *source, kz_dated_cells *dated, kz_error *error);
