/* Pools the model's chances of a record with the rivals', as a weighted mean of their log odds. The
 * weights come from stacking: they would have had the least log loss in the backtests. */
#pragma once

#include "study/forecast/forecast.h"

/* A site in a backtest, which may stand for several. */
typedef struct {
    float log_odds[KZ_METHODS]; /* of what happened */
    float weight;
    int16_t origin, known_at;
    bool happened;
} kz_stacking_case;

/* Starts as {0}. */
typedef struct {
    kz_stacking_case *cases;
    size_t count;
} kz_stacking;

/* A site whose chance by the model is NaN is left out. */
bool kz_stacking_add(kz_stacking *stacking, const kz_backtest *backtest, size_t sites,
                     float *const chances[KZ_METHODS], const uint8_t *happened, kz_error *error);
void kz_stacking_free(kz_stacking *stacking);

/* From the backtests whose outcome was known at `origin`. With too few, the model has all weight.
 */
void kz_stacking_weights(const kz_stacking *stacking, int origin, double weights[KZ_METHODS]);

/* Raises the pooled chances, which hold those of the period before, to the weighted mean. */
void kz_pool(const double weights[KZ_METHODS], size_t sites, float *const chances[KZ_METHODS]);
