/* Which band of which file a layer shows on each day. */
#pragma once

#include "base/dates.h"
#include "world/world.h"

typedef struct {
    kz_period days;
    const char *file;
    int band; /* 0 in a vector file */
} kz_slice;

typedef struct kz_timeline {
    kz_slice *slices; /* in order of date */
    int count;
    bool dated;               /* else there is one slice, for all time */
    int repeat_years;         /* 0 unless the dates repeat */
    unsigned months;          /* in which the layer is used */
    kz_date first_day;        /* of the run that it covers, as the layer dates it */
    int start;                /* the slice of that day */
    bool changes;             /* during the run */
    bool within_steps;        /* its bands are shorter than the run's steps */
    bool by_day_number;       /* other years read it by the day of the year, and not by the date */
    bool mixed_grids;         /* its files do not all have the same cells */
    bool *opened;             /* for each of the layer's files */
    kz_temperature_unit unit; /* that they state */
    kz_shuffled_years shuffled; /* the world's, if it is shuffled */
} kz_timeline;

/* For a layer of rasters. Refuses one that leaves a day of the run in `months` uncovered, unless
 * it is shuffled: that waits for its years. */
kz_timeline *kz_timeline_build(const kz_scenario *scenario, const kz_layer_spec *layer,
                               unsigned months, const kz_notes *notes, kz_error *error);

bool kz_timeline_cover_run(kz_timeline *timeline, const kz_scenario *scenario,
                           const kz_layer_spec *layer, const kz_notes *notes, kz_error *error);

/* Whether it has every day of the year on which it is used. */
bool kz_timeline_has_year(const kz_timeline *timeline, int year);

/* All of its slices, whatever the run. */
kz_timeline *kz_timeline_list(const kz_layer_spec *layer, const kz_notes *notes, kz_error *error);
void kz_timeline_free(kz_timeline *timeline);

/* The slice that holds the day, and its days in that year; or -1, and the day alone. */
int kz_timeline_at(const kz_timeline *timeline, kz_date day, kz_period *days);

/* The layer's own date for a day of the run, which differs only if it is shuffled. The run's years
 * then go round the shuffled ones in order, from the one whose index is `shift`. */
kz_date kz_record_day(const kz_timeline *timeline, int shift, kz_date day);

/* kz_timeline_at for that date, with `days` as the run has them. */
int kz_band_on(const kz_timeline *timeline, int shift, kz_date day, kz_period *days);

/* The days whose bands and seasons an update reads; step 0 reads those of update 1. */
kz_period kz_days_of_step(const kz_scenario *scenario, int step);

kz_period kz_years_later(kz_period days, int years);
