/* Tests a calibration's probabilities: fits it again without its last observation, forecasts that
 * as `run --posterior` would, and scores the forecast beside the rivals. */
#pragma once

#include "study/calibrate/abc.h"
#include "study/calibrate/summary_statistics.h"
#include "study/study.h"

/* Adds the scores and a verdict to the findings, and warns if it is a bad one. A stop adds nothing.
 */
bool kz_backtest_calibration(kz_study *study, kz_trials *trials, const kz_abc *abc,
                             const kz_summary_statistics *summaries, kz_error *error);
