#include "study/forecast/backtest/comparison.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each method's chance of a record by site, for one period after another. */
typedef struct {
    const kz_fit *fit;
    const kz_sites *sites;
    float *chances[KZ_METHODS];
    kz_rival_forecast rivals[KZ_RIVALS];
} comparison;

static const kz_forecast_method METHOD_OF[KZ_RIVALS] = {
    [KZ_RIVAL_DISTANCE] = KZ_METHOD_DISTANCE, [KZ_RIVAL_BLUR] = KZ_METHOD_BLUR};

static bool open_comparison(comparison *c, const kz_fit *fit, kz_error *error) {
    *c = (comparison){.fit = fit, .sites = &fit->evidence.land->sites};
    bool ok = true;
    for (int method = 0; ok && method < KZ_METHODS; method++)
        ok = (c->chances[method] = kz_allocate(c->sites->count, sizeof(float), error));
    for (int rival = 0; ok && rival < KZ_RIVALS; rival++)
        ok = (c->rivals[rival].chances = kz_allocate(c->sites->cells, sizeof(float), error));
    return ok;
}

static void close_comparison(comparison *c) {
    for (int method = 0; method < KZ_METHODS; method++)
        free(c->chances[method]);
    for (int rival = 0; rival < KZ_RIVALS; rival++)
        free(c->rivals[rival].chances);
}

static bool compare_at(comparison *c, const kz_prediction *prediction, const kz_rivals *rivals,
                       const double weights[KZ_METHODS], int ahead, kz_error *error) {
    if (!kz_rivals_forecast(rivals, c->fit->evidence.origin, ahead, c->rivals, error))
        return false;
    memcpy(c->chances[KZ_METHOD_MODEL], prediction->recorded + ahead * prediction->units,
           c->sites->count * sizeof(float));
    for (size_t cell = 0; cell < c->sites->cells; cell++)
        for (int rival = 0; rival < KZ_RIVALS && kz_site_of(c->sites, cell) != KZ_NO_REGION;
             rival++)
            c->chances[METHOD_OF[rival]][kz_site_of(c->sites, cell)] =
                c->rivals[rival].chances[cell];
    kz_pool(weights, c->sites->count, c->chances);
    return true;
}

bool kz_pool_prediction(const kz_fit *fit, kz_prediction *prediction, int horizon,
                        const kz_rivals *rivals, const double weights[KZ_METHODS], kz_watch *watch,
                        kz_error *error) {
    if (weights[KZ_METHOD_MODEL] == 1)
        return true;
    comparison c;
    bool ok = open_comparison(&c, fit, error);
    size_t bytes = c.sites->count * sizeof(float);
    if (ok)
        memcpy(c.chances[KZ_METHOD_POOLED], prediction->recorded, bytes);
    for (int ahead = 1; ok && ahead <= horizon; ahead++) {
        ok = compare_at(&c, prediction, rivals, weights, ahead, error) &&
             kz_watch_check(watch, error);
        if (ok)
            memcpy(prediction->recorded + ahead * prediction->units, c.chances[KZ_METHOD_POOLED],
                   bytes);
    }
    close_comparison(&c);
    return ok;
}

static bool is_scored(const kz_evidence *evidence, int site, int ahead) {
    if (evidence->land->habitat[site] == 0 || evidence->land->first[site] <= evidence->origin)
        return false;
    bool visited = !evidence->visits;
    for (int period = evidence->origin + 1; !visited && period <= evidence->origin + ahead;
         period++)
        visited = evidence->visits[period][site] > 0;
    return visited;
}

static bool find_interval(const kz_fit *fit, const kz_prediction *prediction, int horizon,
                          kz_backtest *backtest, kz_error *error) {
    size_t draws = fit->plan.draws;
    double *counts = kz_allocate(draws, sizeof *counts, error);
    if (!counts)
        return false;
    for (size_t draw = 0; draw < draws; draw++)
        counts[draw] = (double)prediction->new_sites[draw * (horizon + 1) + backtest->ahead];
    kz_summary summary = kz_summarise(counts, draws);
    free(counts);
    backtest->low[KZ_METHOD_MODEL] = floor(summary.q05);
    backtest->high[KZ_METHOD_MODEL] = ceil(summary.q95);
    backtest->low[KZ_METHOD_POOLED] = backtest->high[KZ_METHOD_POOLED] = NAN;
    return true;
}

/* It marks the sites that are not scored with NaN in the model's chances. */
static bool score(comparison *c, kz_backtest *backtest, kz_stacking *stacking, kz_error *error) {
    const kz_evidence *evidence = &c->fit->evidence;
    size_t sites = c->sites->count;
    uint8_t *happened = kz_allocate(sites, 1, error);
    float *scored = kz_allocate(sites, sizeof *scored, error);
    bool ok = happened && scored;
    for (size_t site = 0; ok && site < sites; site++) {
        happened[site] = evidence->land->first[site] <= backtest->origin + backtest->ahead;
        if (!is_scored(evidence, (int)site, backtest->ahead))
            c->chances[KZ_METHOD_MODEL][site] = NAN;
    }
    for (int method = 0; ok && method < KZ_METHODS; method++) {
        for (size_t site = 0; site < sites; site++)
            scored[site] =
                isnan(c->chances[KZ_METHOD_MODEL][site]) ? NAN : c->chances[method][site];
        ok = kz_score_probabilities(sites, scored, happened, &backtest->scores[method], error);
    }
    for (int rival = 0; rival < KZ_RIVALS; rival++) {
        backtest->low[METHOD_OF[rival]] = c->rivals[rival].low;
        backtest->high[METHOD_OF[rival]] = c->rivals[rival].high;
    }
    ok = ok && kz_stacking_add(stacking, backtest, sites, c->chances, happened, error);
    free(happened);
    free(scored);
    return ok;
}

bool kz_backtest_origin(const kz_fit *fit, const kz_prediction *prediction, int horizon,
                        const kz_rivals *rivals, kz_stacking *stacking, kz_forecast *forecast,
                        kz_error *error) {
    double weights[KZ_METHODS];
    kz_stacking_weights(stacking, fit->evidence.origin, weights);
    comparison c;
    bool ok = open_comparison(&c, fit, error);
    for (int ahead = 1; ok && ahead <= horizon; ahead++) {
        kz_backtest *backtest = &forecast->backtests[forecast->backtest_count];
        *backtest = (kz_backtest){.origin = fit->evidence.origin, .ahead = ahead};
        ok = compare_at(&c, prediction, rivals, weights, ahead, error) &&
             find_interval(fit, prediction, horizon, backtest, error) &&
             score(&c, backtest, stacking, error);
        forecast->backtest_count += ok && backtest->scores[KZ_METHOD_MODEL].cases > 0;
    }
    close_comparison(&c);
    return ok;
}
