/* The priors of the occupancy model. */
#pragma once

#include "stats/scoring_step.h"

#define KZ_PRIOR_LOG_RATE ((kz_normal){-4, 4})   /* at the origin */
#define KZ_PRIOR_LOG_SCALE ((kz_normal){0, 1.5}) /* in cells */
#define KZ_PRIOR_LOG_SHAPE ((kz_normal){-0.5, 1})
#define KZ_PRIOR_COEFFICIENT ((kz_normal){0, 1}) /* of a covariate or of effort */
#define KZ_PRIOR_DETECTION ((kz_normal){0, 1.5}) /* log odds */
#define KZ_PRIOR_LOG_VISIT_POWER ((kz_normal){-0.7, 1})

/* Of the half-normal prior on the sd of the year effect's steps. */
#define KZ_PRIOR_YEAR_EFFECT_SCALE 0.5

/* Of the log of the undetected spread up to the first period, about the next period's rate. */
#define KZ_PRIOR_EARLY_SPREAD_SD 2.0

/* Pressure on every site, where 1 is that of a source three cells away. It only keeps the
 * likelihood finite where no source is in reach. */
#define KZ_BACKGROUND_PRESSURE 1e-12
