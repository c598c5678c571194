/* Fits the occupancy model to a history, backtests it beside the rivals, and forecasts. */
#pragma once

#include "result/occupancy_posterior.h"
#include "stats/probability_scores.h"
#include "study/forecast/history.h"

typedef enum {
    KZ_METHOD_MODEL,
    KZ_METHOD_POOLED,
    KZ_METHOD_DISTANCE,
    KZ_METHOD_BLUR,
    KZ_METHODS
} kz_forecast_method;

/* "model", "pooled", "distance", "blur" */
extern const char *const KZ_METHOD_NAMES[KZ_METHODS];

/* One forecast from an earlier origin, scored on the cells that were not recorded by then. */
typedef struct {
    int origin, ahead; /* a period, and 1 to 3 more */
    kz_probability_scores scores[KZ_METHODS];
    double low[KZ_METHODS], high[KZ_METHODS]; /* the 90% interval of new cells; NaN for pooled */
} kz_backtest;

typedef enum {
    KZ_VERDICT_BETTER,
    KZ_VERDICT_NO_BETTER,
    KZ_VERDICT_TOO_FEW_RECORDS,
    KZ_VERDICT_NOT_MIXED
} kz_verdict_kind;

/* "log_rate", "scale" in metres, "shape", "year_effect_sd", "covariate.NAME", "detection" as a
 * chance at mean effort, "effort.NAME", and "recording_rate" or "visit_power". */
typedef struct {
    char name[128];
    double *samples; /* one for each of the posterior's */
    double r_hat, effective_size;
} kz_fitted_parameter;

typedef struct {
    uint64_t seed;
    int replicates; /* and samples of the posterior */

    /* Each cell's zone, from 0, or KZ_NO_REGION; may be NULL. */
    const int32_t *zones;
    int zone_count;

    /* May be NULL. The calling thread calls it a few times a second, with the share done. If it
     * returns false, the forecast fails with `stopped` set. */
    bool (*carry_on)(void *listener, double done);
    void *listener;
} kz_forecast_options;

/* Maps are (horizon + 1) x rows x cols, from the origin on, with NaN outside. With records by
 * region, counts are of regions. */
typedef struct {
    float *probability, *probability_recorded;
    uint64_t *new_cells;        /* replicates x (horizon + 1): first recorded since the origin */
    uint64_t *undetected_cells; /* the same: colonised, and not recorded */

    /* Zones x (horizon + 1): the chance that any cell of a zone is colonised, and that any is
     * recorded, and the mean number colonised. */
    double *zone_probability, *zone_probability_recorded, *zone_cells;

    kz_occupancy_posterior posterior;
    kz_fitted_parameter *parameters;
    int parameter_count;
    int first_period;    /* earlier records were counted as of this period */
    double *year_effect; /* samples x (origin - first_period), ending with the origin's, 0 */
    int chains, iterations;

    kz_backtest *backtests;
    int backtest_count;
    double weights[KZ_METHODS]; /* of the pooled map; that of KZ_METHOD_POOLED is 0 */

    kz_verdict_kind verdict_kind;
    char verdict[512];
    bool stopped;
} kz_forecast;

/* Host memory that kz_forecast_make takes at most, besides the history. */
size_t kz_forecast_bytes(const kz_history *history, const kz_forecast_options *options);

/* Refuses a history with too few periods or cells. It uses OpenMP's threads, and gives the same
 * bytes with any number. Free the forecast also after a failure. */
bool kz_forecast_make(kz_forecast *forecast, const kz_history *history,
                      const kz_forecast_options *options, kz_error *error);

void kz_forecast_free(kz_forecast *forecast);
