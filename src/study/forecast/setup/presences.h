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
} kz_locality;

typedef struct {
    kz_locality *items; /* by rising x, as kz_localities_list leaves them */
    size_t count;
} kz_localities;

/* The forecast's records, or a record for each cell of its first years. They come in the
 * coordinates of `like`, and lie on it. If that is NULL, they keep their own, whose CRS is left in
 * `system`; it is otherwise a copy of the grid of `like`. Free both also after a failure. */
bool kz_presences_read(const kz_scenario *scenario, const kz_grid_template *like,
                       kz_records *records, kz_grid *system, const kz_notes *notes,
                       kz_error *error);

/* Of the presences by `until`. The caller frees the items. */
bool kz_localities_list(kz_localities *localities, const kz_records *records, kz_date until,
                        kz_error *error);

void kz_localities_sort(kz_localities *localities);

/* The localities' x, and then their y, projected from the CRS of `system` to `crs`, unless that is
 * NULL. The caller frees them. */
double *kz_localities_project(const kz_localities *localities, const kz_grid *system,
                              const char *crs, kz_error *error);

/* The date by which that share of the localities had been found. There must be one. */
bool kz_localities_date(const kz_localities *localities, double share, kz_date *date,
                        kz_error *error);
