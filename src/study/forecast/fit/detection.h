/* The chance that a colonised site is first recorded in a step. */
#pragma once

#include "study/forecast/fit/evidence.h"

/* Its parameters are the intercept, a coefficient for each effort layer, and then either that of
 * the recording rate or the log of the power of the visits, where those apply. */
enum { KZ_MAX_DETECTION_PARAMETERS = KZ_MAX_EFFORT_TERMS + 2 };

int kz_detection_parameter_count(const kz_evidence *evidence);

/* The chance that it is not. Steps after the origin have its effort, and their own visits. */
float kz_chance_missed(const kz_evidence *evidence, const double *parameters, int site, int step);

/* The log posterior of the parameters, as a kz_log_density gives it, given the step in which each
 * of the listed sites was colonised. */
double kz_detection_log_density(const kz_evidence *evidence, const int32_t *sites, int count,
                                const uint8_t *colonised, const double *parameters, double *score,
                                double *information);
