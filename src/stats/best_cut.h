/* The threshold at which a map agrees best with the truth, in hindsight. */
#pragma once

#include "stats/scores.h"

/* Among the forecast's values above 0, by Matthews correlation; the highest of those that tie. The
 * truth is 0, 1 or NaN. Both are NaN if no cut has a correlation. */
bool kz_find_best_cut(size_t cells, const double *forecast, const double *truth, double *cut,
                      double *mcc, kz_error *error);
