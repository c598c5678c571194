/* The progress bar, on stderr. Start from a zeroed one. */
#pragma once

#include "kudzu.h"

#include <stdbool.h>

typedef struct {
    double start;          /* 0 until it has happened */
    double share_at_start; /* more than 0 in a resumed run */
    double share;
    bool drawn;
} kz_progress_bar;

/* A kudzu_progress_listener. */
void kz_progress_draw(void *bar, const kudzu_progress *progress);

/* Before anything else is printed. */
void kz_progress_wipe(kz_progress_bar *bar);
