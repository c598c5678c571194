/* A history with what a result says of it: its dates, its regions' names and its sightings. */
#pragma once

#include "study/forecast/history.h"
#include "study/forecast/input/periods.h"

/* A record up to `until`, in the grid's coordinates. */
typedef struct {
    double x, y;
    int period;
    bool present;
} kz_dated_sighting;

typedef struct {
    kz_history history; /* it may point into the scenario and the world, which must outlive it */
    kz_periods periods;

    /* For each of the history's regions. A name is the code in digits if there is no other. */
    const char **region_names;
    double *region_codes;

    kz_dated_sighting *sightings; /* none unless the records are points */
    size_t sighting_count;

    size_t inside_cells;
    size_t recorded;       /* cells, or regions, by `until` */
    char description[512]; /* "5210 sightings in 412 cells, from 2008 to 2020" */

    struct kz_owned_memory *memory;
} kz_loaded_history;

/* Zeroed memory that lasts as long as the history. */
void *kz_loaded_history_allocate(kz_loaded_history *loaded, size_t count, size_t size,
                                 kz_error *error);

void kz_loaded_history_free(kz_loaded_history *loaded);
