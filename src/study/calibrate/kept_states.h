/* The states of a calibration's kept runs, made to agree with the observations cell by cell. */
#pragma once

#include "result/fitted_states.h"
#include "study/calibrate/abc.h"
#include "study/study.h"

/* At `step`, given the fitted observations up to it. Runs the nearest samples again, up to `most`
 * and as many as can be stored; each of the others shares the state of a like one. After a stop, or
 * on a grid of 2^31 cells, there are none. Free them also after a failure. */
bool kz_kept_states(kz_study *study, kz_trials *trials, const kz_abc *abc, int step, int most,
                    kz_fitted_states *states, kz_error *error);
