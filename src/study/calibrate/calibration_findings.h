/* From the sampler's kept runs to a posterior in the scenario's terms, with what to beware of. */
#pragma once

#include "study/calibrate/abc.h"
#include "study/calibrate/summary_statistics.h"
#include "study/study.h"

typedef struct {
    double runs, tolerance, effective_samples;
} kz_generation;

bool kz_calibration_findings(const kz_study *study, const kz_abc *abc,
                             const kz_summary_statistics *summaries, const kz_generation *history,
                             kz_error *error);
