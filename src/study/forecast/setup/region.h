/* The ground that a forecast covers: that of its records up to `until`, with room to spread. */
#pragma once

#include "study/forecast/setup/presences.h"

typedef struct {
    const char *file; /* of the records */
    kz_grid system;   /* whose coordinates all the rest is in */
    const char *crs;  /* that system as a scenario names it, unless it is a template's */
    bool on_earth;
    bool keeps_crs;               /* its distances are true enough for a grid */
    double metres[2];             /* of a unit of x, and of y, in the middle of the box */
    double box[4];                /* west, south, east, north */
    kz_localities localities;     /* of the invasion; none with regions or dated maps */
    double span;                  /* of those, in metres */
    kz_localities all_localities; /* with strays and other ranges */
} kz_region;

/* `like` is a map that it must lie on, and `bounds` are the user's; both may be NULL. Free it also
 * after a failure. */
bool kz_region_find(kz_region *region, const kz_scenario *scenario, const kz_grid_template *like,
                    const double *bounds, const kz_notes *notes, kz_error *error);

/* Of the localities that lie beyond the grid. */
bool kz_region_warn_of_left_out(const kz_region *region, const kz_grid *grid, const kz_notes *notes,
                                kz_error *error);

void kz_region_free(kz_region *region);
