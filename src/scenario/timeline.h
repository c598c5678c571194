/* Which band of which file a layer shows on each day. */
#pragma once

#include "base/dates.h"
#include "scenario/scenario.h"

typedef struct {
    kz_period days;
    const char *file;
    int band;
} kz_slice;

typedef struct kz_timeline {
    kz_slice *slices; /* in order of date */
    int count;
    bool dated;       /* else there is one slice, for all time */
    int repeat_years; /* 0 unless the dates come round again */
    int used;         /* how often the run goes to another slice, plus one */
    kz_calendar calendar;
} kz_timeline;

/* For a layer of rasters. Refuses one that leaves a day of the run uncovered. */
kz_timeline *kz_timeline_build(const kz_scenario *scenario, const kz_layer_spec *layer,
                               const kz_notes *notes, kz_error *error);
void kz_timeline_free(kz_timeline *timeline);

/* The slice that update `step` reads, or -1; step 0 reads what update 1 does. */
int kz_timeline_slice(const kz_timeline *timeline, int step);
