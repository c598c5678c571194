#include "study/forecast/backtest/verdict.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_ORIGINS = 2, LEAST_NEW_CELLS = 30, LEAST_NEW_REGIONS = 15 };

/* A smaller gain in log loss is within the noise of a few backtests. */
#define LEAST_GAIN 0.02
#define LEAST_AUC 0.55

typedef struct {
    double log_loss[KZ_METHODS];
    double auc; /* the model's mean */
    int origins, ranked, held;
    uint64_t new_sites;
} totals;

static totals add_up(const kz_forecast *forecast) {
    totals t = {0};
    for (int i = 0; i < forecast->backtest_count; i++) {
        const kz_backtest *b = &forecast->backtests[i];
        uint64_t events = b->scores[KZ_METHOD_MODEL].events;
        for (int method = 0; method < KZ_METHODS; method++)
            t.log_loss[method] += b->scores[method].log_loss;
        if (!isnan(b->scores[KZ_METHOD_MODEL].auc))
            t.auc += (b->scores[KZ_METHOD_MODEL].auc - t.auc) / ++t.ranked;
        t.origins += i == 0 || b->origin != b[-1].origin;
        t.new_sites += b->ahead == 1 ? events : 0;
        t.held +=
            b->low[KZ_METHOD_MODEL] <= (double)events && (double)events <= b->high[KZ_METHOD_MODEL];
    }
    return t;
}

static void say_not_mixed(kz_forecast *forecast) {
    forecast->verdict_kind = KZ_VERDICT_NOT_MIXED;
    snprintf(
        forecast->verdict, sizeof forecast->verdict,
        "Do not rely on this forecast: the fit's chains have not mixed, and disagree on how far "
        "the species has spread. Records of survey effort, or larger cells, may settle it.");
}

static void add_unmixed_parameter(kz_forecast *forecast, const kz_fitted_parameter *parameter) {
    size_t length = strlen(forecast->verdict);
    snprintf(
        forecast->verdict + length, sizeof forecast->verdict - length,
        " The fit's chains agree on the forecast, but not on the parameter %.60s (R-hat %.1f).",
        parameter->name, parameter->r_hat);
}

static void say_too_few(kz_forecast *forecast, const totals *t, const char *unit, int least) {
    char cause[256] = "They go back too few years to be tested on their own past.";
    if (t->origins >= LEAST_ORIGINS)
        snprintf(cause, sizeof cause,
                 "A test needs %d new %ss in the years of the backtests, and those had %llu: the "
                 "range is small, or has nearly stopped growing.",
                 least, unit, (unsigned long long)t->new_sites);
    forecast->verdict_kind = KZ_VERDICT_TOO_FEW_RECORDS;
    snprintf(forecast->verdict, sizeof forecast->verdict,
             "The records are too few to tell whether this forecast can be trusted, so take its "
             "maps as a rough guide only. %s",
             cause);
}

/* The rivals may then be as bad, and beating them says nothing. */
static void say_no_skill(kz_forecast *forecast, const totals *t, const char *unit) {
    forecast->verdict_kind = KZ_VERDICT_NO_BETTER;
    snprintf(forecast->verdict, sizeof forecast->verdict,
             "Do not rely on this forecast's maps: in %d backtests the model did not beat a guess "
             "at which %ss were recorded next (its AUC was %.2f, where a guess has 0.50). Layers "
             "of habitat or of survey effort may help.",
             forecast->backtest_count, unit, t->auc);
}

static void say_how_far(kz_forecast *forecast, const totals *t, const char *unit) {
    bool blur = t->log_loss[KZ_METHOD_BLUR] < t->log_loss[KZ_METHOD_DISTANCE];
    const char *rival = blur ? "a blur of the known range" : "distance from the known range";
    double gain =
        1 - t->log_loss[KZ_METHOD_MODEL] / t->log_loss[blur ? KZ_METHOD_BLUR : KZ_METHOD_DISTANCE];
    int count = forecast->backtest_count;
    char margin[64] = "about the same";
    if (fabs(gain) >= LEAST_GAIN)
        snprintf(margin, sizeof margin, "%.0f%% %s", 100 * fabs(gain),
                 gain > 0 ? "lower" : "higher");
    forecast->verdict_kind = gain >= LEAST_GAIN ? KZ_VERDICT_BETTER : KZ_VERDICT_NO_BETTER;
    snprintf(forecast->verdict, sizeof forecast->verdict,
             "In %d backtests the model %s the better simple rival, %s: its log loss was %s. Its "
             "90%% intervals held the number of new %ss in %d of them%s.%s",
             count, gain >= LEAST_GAIN ? "beat" : "did not beat", rival, margin, unit, t->held,
             t->held < 0.65 * count ? ", so they are too narrow" : "",
             forecast->weights[KZ_METHOD_MODEL] < 0.5
                 ? " The map of future records therefore leans on the rivals."
                 : "");
}

void kz_give_verdict(kz_forecast *forecast, kz_mixing mixing, bool by_region) {
    totals t = add_up(forecast);
    const char *unit = by_region ? "region" : "cell";
    int least = by_region ? LEAST_NEW_REGIONS : LEAST_NEW_CELLS;
    if (!mixing.forecast_mixed)
        say_not_mixed(forecast);
    else if (t.origins < LEAST_ORIGINS || t.new_sites < (uint64_t)least)
        say_too_few(forecast, &t, unit, least);
    else if (t.ranked > 0 && t.auc < LEAST_AUC)
        say_no_skill(forecast, &t, unit);
    else
        say_how_far(forecast, &t, unit);
    if (mixing.forecast_mixed && mixing.worst_parameter >= 0)
        add_unmixed_parameter(forecast, &forecast->parameters[mixing.worst_parameter]);
}
