/* What the values of a comparison's rasters stand for. Where that is in doubt, each function
 * refuses and names the flag that settles it. */
#pragma once

#include "study/compare/compare_request.h"

/* Of a forecast that has been read: the values that stand for chances of 0 and 1, or NaN if it
 * holds amounts. `warped` says that the answer also decides how it is warped. */
bool kz_find_chance_range(const kz_compare_request *request, const kz_map_source *forecast,
                          bool warped, double range[2], kz_error *error);

/* Refuses a likely nodata value that the file does not declare, unless its cells are left out. */
bool kz_check_undeclared_nodata(const kz_compare_request *request, kz_role role,
                                const kz_map_source *map, const kz_grid *grid, const double *values,
                                const uint8_t *left_out, kz_error *error);

/* Whether a raster has no 0, so that its gaps may well mean none. */
bool kz_has_presences_only(const kz_map_source *map);
