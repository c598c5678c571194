/* The observer that draws a progress bar. */
#pragma once

#include "ensemble/observer.h"

typedef struct {
    const kz_scenario *scenario;
    double start, last_drawn; /* 0 until they have happened */
    double done_at_start;     /* steps, through all replicates; more than 0 in a resumed run */
} kz_progress;

/* The bar is drawn only if stderr is a terminal. */
kz_observer kz_progress_begin(kz_progress *progress, const kz_scenario *scenario, bool quiet);

/* Draws it for a study, from a zeroed one. */
void kz_progress_count(kz_progress *progress, int done, int runs);

/* Wipes the bar. */
void kz_progress_end(const kz_progress *progress);
