/* Finds out whether records are one country's, so that the land beyond only seems free. */
#pragma once

#include "study/forecast/setup/region.h"

/* Warns if many recorded cells lie along a country's land borders, and hardly any across them. */
bool kz_warn_of_national_records(const kz_region *region, const kz_grid *grid,
                                 const kz_notes *notes, kz_error *error);
