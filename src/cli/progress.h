/* The observer that stands for the terminal: it draws a progress bar, and obeys Ctrl-C. */
#pragma once

#include "study/simulation.h"

typedef struct {
    const kz_scenario *scenario;
    bool visible;
    double start, last_drawn; /* 0 until they have happened */
} kz_progress;

/* The bar is drawn only if stderr is a terminal. */
kz_observer kz_progress_begin(kz_progress *progress, const kz_scenario *scenario, bool quiet);

/* Wipes the bar. */
void kz_progress_end(const kz_progress *progress);
