/* Natural Earth's land, borders and regions, from the files of two Debian packages. */
#pragma once

#include "geo/polylines.h"

#include <limits.h>

/* The first are the words of a layer's `basemap`. */
typedef enum {
    KZ_NO_BASEMAP,
    KZ_BASEMAP_LAND, /* without the larger lakes */
    KZ_BASEMAP_COUNTRIES,
    KZ_BASEMAP_STATES, /* or provinces, counties or departments */
    KZ_BASEMAP_COUNTRY_BORDERS,
    KZ_BASEMAP_STATE_BORDERS,
    KZ_BASEMAP_TOWNS,
} kz_basemap_part;

/* Where its file should be. Returns `path`. */
const char *kz_basemap_path(kz_basemap_part part, char path[PATH_MAX]);

/* Refuses, and says what to install, unless the part can be read. */
bool kz_basemap_require(kz_basemap_part part, kz_error *error);

static inline bool kz_basemap_is_installed(kz_basemap_part part) {
    return kz_basemap_require(part, &(kz_error){0});
}

/* Land is 1 in a cell that holds any, and 0 elsewhere. Countries and states are the code of the one
 * at the cell's centre, or on a coast of one in the cell, and 0 at sea. The grid needs a CRS. */
bool kz_basemap_burn(kz_basemap_part part, const kz_grid *grid, float *cells, kz_error *error);

/* Quicker: regions are not fitted to the land. */
bool kz_basemap_burn_roughly(kz_basemap_part part, const kz_grid *grid, float *cells,
                             kz_error *error);

/* Of the points that lie on the grid, in its coordinates, the share in cells with no land. */
bool kz_basemap_share_at_sea(const kz_grid *grid, size_t count, const double *x, const double *y,
                             double *share, kz_error *error);

/* Adds the names of the countries or states in the cells, by rising code. States of the same name
 * get their countries' too: "Limburg (Belgium)". */
struct kz_code_names;
bool kz_basemap_names(kz_basemap_part part, const float *cells, size_t count,
                      struct kz_code_names *names, kz_error *error);

/* Adds the shores of the land, or borders. */
bool kz_basemap_lines(kz_basemap_part part, const kz_grid *grid, kz_polylines *lines,
                      kz_error *error);

typedef struct {
    kz_position position;
    double people;
    char name[64];
} kz_town;

/* The largest on the grid, largest first. `count` comes with the room in `towns`. */
bool kz_basemap_towns(const kz_grid *grid, kz_town *towns, int *count, kz_error *error);
