/* Where a species had been found by some date, for choosing a grid around that. */
#pragma once

#include "scenario/forecast_spec.h"
#include "world/world_grid.h"

/* All the presences at one pair of coordinates. */
typedef struct {
    double x, y;
    kz_date first;
    float uncertainty; /* the least, in metres */
    size_t records;
} kz_site;

typedef struct {
    kz_site *items; /* by rising x, as kz_sites_list leaves them */
    size_t count;
} kz_sites;

/* The forecast's records, or a record for each cell of its first years. They come in the
 * coordinates of `like`, and lie on it. If that is NULL, they keep their own, whose CRS is left in
 * `system`; it is otherwise a copy of the grid of `like`. Free both also after a failure. */
bool kz_presences_read(const kz_scenario *scenario, const kz_grid_template *like,
                       kz_records *records, kz_grid *system, kz_error *error);

/* Of the presences by `until`. The caller frees the items. */
bool kz_sites_list(kz_sites *sites, const kz_records *records, kz_date until, kz_error *error);

void kz_sites_sort(kz_sites *sites);

/* The sites' x, and then their y, projected to `crs` from that of `system`. The caller frees them.
 */
double *kz_sites_project(const kz_sites *sites, const kz_grid *system, const char *crs,
                         kz_error *error);

/* The date by which that share of the sites had been found. There must be one. */
bool kz_sites_date(const kz_sites *sites, double share, kz_date *date, kz_error *error);
