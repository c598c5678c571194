/* The rasters of a comparison, and a summary of the values in each. */
#pragma once

#include "study/compare/map_source_types.h"

bool kz_map_source_open_raster(kz_map_source *source, const kz_notes *notes, kz_error *error);

/* Also fills in `source->seen`. */
bool kz_map_source_read_raster(kz_map_source *source, const kz_grid *grid, double *values,
                               const kz_notes *notes, kz_error *error);

/* The last day of the band, or KZ_NO_DATE. */
bool kz_map_source_raster_date(const kz_map_source *source, kz_date *date, kz_error *error);

bool kz_map_source_is_warped(const kz_map_source *source, const kz_grid *grid);
