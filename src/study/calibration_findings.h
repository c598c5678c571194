/* From the sampler's kept runs to a posterior in the scenario's terms, with what to beware of. */
#pragma once

#include "study/abc.h"
#include "study/pattern.h"
#include "study/study.h"

typedef struct {
    double runs, tolerance, effective_samples;
} kz_generation;

bool kz_calibration_findings(const kz_study *study, const kz_abc *abc, const kz_patterns *patterns,
                             const kz_generation *history, kz_error *error);
