/* The model beside the rivals, from one origin: the pooled chances, and their scores. */
#pragma once

#include "stats/rivals.h"
#include "study/forecast/backtest/pooling.h"
#include "study/forecast/fit/prediction.h"

enum { KZ_BACKTEST_HORIZON = 3 };

/* Scores a prediction from an earlier origin on what was recorded since. It adds a backtest for
 * each period that has a site to score, and their cases to the stacking. Origins must come in
 * order. */
bool kz_backtest_origin(const kz_fit *fit, const kz_prediction *prediction, int horizon,
                        const kz_rivals *rivals, kz_stacking *stacking, kz_forecast *forecast,
                        kz_error *error);

/* Puts the pooled chances of a record in place of the model's, for each site. */
bool kz_pool_prediction(const kz_fit *fit, kz_prediction *prediction, int horizon,
                        const kz_rivals *rivals, const double weights[KZ_METHODS], kz_watch *watch,
                        kz_error *error);
