/* The rasters of a comparison, and what their values show of their meaning. */
#pragma once

#include "study/evidence.h"

bool kz_evidence_open_raster(kz_evidence *evidence, const kz_notes *notes, kz_error *error);

/* Also fills in `evidence->seen`. */
bool kz_evidence_read_raster(kz_evidence *evidence, const kz_grid *grid, double *values,
                             const kz_notes *notes, kz_error *error);

/* The last day of the band, or KZ_NO_DATE. */
bool kz_evidence_raster_date(const kz_evidence *evidence, kz_date *date, kz_error *error);
