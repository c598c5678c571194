/* The options with which init and forecast take a habitat map and a size of cells. */
#pragma once

#include "api/call.h"
#include "study/starter/habitat_values.h"
#include "study/starter/starter.h"

/* Rows for such a command's options, which also has "habitat" and "cell-size". */
// clang-format off
#define KZ_HABITAT_OPTIONS \
    {"holds", "WORD", "habitat: what its values are, hosts or suitability"}, \
    {"codes", "A,B,C", "habitat: it holds land-cover codes, and these are habitat"}, \
    {"variable", "NAME", "habitat: that of a netCDF or HDF5 file"}, \
    {"band", "N", "habitat: that of a file with several, from 1"}, \
    {"habitat-crs", "CRS", "habitat: its coordinate system, if it states none"}
// clang-format on

/* `starter` is left pointing to `codes`. */
bool kz_starter_options_read(kz_starter *starter, double codes[KZ_MOST_CODES], const kz_call *call,
                             kz_error *error);
