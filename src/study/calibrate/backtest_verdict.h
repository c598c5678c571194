/* Scores a calibration's forecast of its held-out observations, and says whether it can be trusted.
 * Cells are not independent, so what chance allows is taken from the forecast's own runs. */
#pragma once

#include "study/calibrate/held_out.h"
#include "study/study.h"

/* The scored cells that one run of the forecast was found in. */
typedef struct {
    size_t count;
    uint32_t *cells; /* NULL if the run could not be finished */
} kz_forecast_finds;

bool kz_judge_backtest(const kz_study *study, const kz_held_out *held_out,
                       const kz_forecast_finds *runs, int count, kz_error *error);

/* The verdict where there is none. `reason` follows "as". */
void kz_leave_unchecked(const kz_study *study, const char *reason);
