/* What a starter scenario takes from its files. */
#pragma once

#include "study/starter/habitat_values.h"
#include "study/starter/starter.h"

typedef struct {
    double cell_size;  /* metres */
    kz_date last_seen; /* KZ_NO_DATE without dated records */

    /* With a habitat. */
    int bands;
    bool placed, on_earth;
    bool too_wide; /* for one projection, so that the grid takes `bounds` of it */
    double nodata[KZ_MOST_FILL_VALUES]; /* fill values that the file does not declare */
    size_t nodata_count;
    double min, max;
    bool whole;
    kz_value_tally tally;
    bool has_code;          /* one of those that are habitat */
    int best_row, best_col; /* a good cell near the middle, in the file */
    double best_x, best_y, best_lon, best_lat;

    /* Unless the habitat gives the grid: the ground around the records, or that cell. */
    const char *crs;
    double bounds[4];
} kz_starter_fit;

bool kz_fit_starter(const kz_starter *starter, kz_starter_fit *fit, const kz_notes *notes,
                    kz_error *error);

/* To two significant digits. */
double kz_two_digits(double value);
