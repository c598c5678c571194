#include "study/calibrate/calibration_findings.h"

#include "base/text.h"
#include "ensemble/skill.h"

#include <stdio.h>
#include <stdlib.h>

enum { Q05, MEDIAN, Q95, QUANTILES, FEW_SAMPLES = 30 };

/* A prior puts a tenth of its weight in each outer tenth. */
static const double outer_share = 0.1, pressing_weight = 0.3;

/* An observed statistic this many half-widths of the 90% band from the median is out of reach. */
static const double misfit_widths = 2.5;

typedef struct {
    double value, weight;
} weighted;

static int by_value(const void *a, const void *b) {
    double left = ((const weighted *)a)->value;
    double right = ((const weighted *)b)->value;
    return (left > right) - (left < right);
}

/* The weights sum to 1, and each stands at its middle. */
static void find_quantiles(weighted *samples, int count, double quantiles[QUANTILES]) {
    static const double shares[QUANTILES] = {0.05, 0.5, 0.95};
    qsort(samples, (size_t)count, sizeof *samples, by_value);
    for (int q = 0; q < QUANTILES; q++) {
        int i = 0;
        double at = samples[0].weight / 2;
        double gap = 0;
        for (; i + 1 < count; i++) {
            gap = (samples[i].weight + samples[i + 1].weight) / 2;
            if (at + gap > shares[q])
                break;
            at += gap;
        }
        double rise = i + 1 < count ? samples[i + 1].value - samples[i].value : 0;
        quantiles[q] = samples[i].value + rise * fmax(0, shares[q] - at) / gap;
    }
}

static void add_quantiles(kz_arrays *arrays, const char *of, const char *down, const char *across,
                          const double *quantiles) {
    static const char *const names[QUANTILES] = {"q05", "median", "q95"};
    static const char *const meanings[QUANTILES] = {
        "5% point of the posterior", "median of the posterior", "95% point of the posterior"};
    for (int q = 0; q < QUANTILES; q++) {
        char name[KZ_ARRAY_NAME];
        snprintf(name, sizeof name, "%s_%s", of, names[q]);
        kz_arrays_numbers(arrays, name, meanings[q], down, across, quantiles + q, QUANTILES);
    }
}

/* -1 for the least value, 1 for the greatest, 0 for neither. It looks at the runs as they were
 * drawn, since the regression adjustment pulls them off a bound. */
static int pressed_bound(const kz_abc *abc, int parameter) {
    double low = 0;
    double high = 0;
    for (int n = 0; n < abc->plan.samples; n++) {
        double share = abc->points[(size_t)abc->kept[n] * abc->plan.parameters + parameter];
        low += share < outer_share ? abc->weights[n] : 0;
        high += share > 1 - outer_share ? abc->weights[n] : 0;
    }
    if (fmax(low, high) < pressing_weight)
        return 0;
    return low > high ? -1 : 1;
}

static void add_parameters(const kz_study *study, const kz_abc *abc, weighted *samples,
                           double *values) {
    const kz_priors *priors = &study->scenario->calibrate.parameters;
    size_t keys = (size_t)priors->count;
    double quantiles[KZ_MAX_VARIED_KEYS * QUANTILES];
    double pressed[KZ_MAX_VARIED_KEYS];
    for (size_t i = 0; i < keys; i++) {
        const kz_prior *prior = &priors->entries[i];
        for (int n = 0; n < abc->plan.samples; n++) {
            values[n * keys + i] = kz_prior_value(prior, abc->kept_points[n * keys + i]);
            samples[n] = (weighted){values[n * keys + i], abc->weights[n]};
        }
        find_quantiles(samples, abc->plan.samples, quantiles + i * QUANTILES);
        pressed[i] = pressed_bound(abc, (int)i);
        if (pressed[i] != 0)
            kz_note(study->notes, KZ_WARNING,
                    "%s: the posterior of %s presses against its `%s` of %g; widen the prior, "
                    "unless the value cannot lie beyond",
                    prior->source, priors->keys[i], pressed[i] < 0 ? "min" : "max",
                    pressed[i] < 0 ? prior->min : prior->max);
    }
    kz_arrays *arrays = study->findings;
    kz_describe_priors(arrays, priors);
    kz_arrays_axis(arrays, "sample", "kept run, nearest first", (size_t)abc->plan.samples, NULL);
    kz_arrays_numbers(arrays, "posterior", "value of each key", "sample", "parameter", values, 1);
    kz_arrays_numbers(arrays, "weight", "share of the posterior", "sample", NULL, abc->weights, 1);
    kz_arrays_numbers(arrays, "distance", "from the observations", "sample", NULL, abc->distances,
                      1);
    add_quantiles(arrays, "parameter", "parameter", NULL, quantiles);
    kz_arrays_numbers(arrays, "pressed_bound", "-1 for prior_min, 1 for prior_max, 0 for neither",
                      "parameter", NULL, pressed, 1);
}

static void warn_of_misfit(const kz_study *study, const kz_summary_statistics *summaries,
                           const double *quantiles) {
    char names[256] = "";
    for (int statistic = 0; statistic < summaries->each; statistic++) {
        bool missed = false;
        for (size_t j = statistic; j < (size_t)summaries->count * summaries->each;
             j += (size_t)summaries->each) {
            const double *band = quantiles + j * QUANTILES;
            missed |= fabs(summaries->observed[j] - band[MEDIAN]) >
                      misfit_widths * fmax((band[Q95] - band[Q05]) / 2, 0.02);
        }
        if (missed)
            kz_append(names, sizeof names, "%s%s", *names ? ", " : "",
                      kz_statistic_names[statistic]);
    }
    if (*names)
        kz_note(study->notes, KZ_WARNING,
                "even the best runs are unlike the observations in %s, so the model lacks "
                "something and the intervals are too narrow; kudzu report shows the fit",
                names);
}

static void add_fit(const kz_study *study, const kz_abc *abc,
                    const kz_summary_statistics *summaries, weighted *samples, double *quantiles) {
    size_t count = (size_t)abc->plan.statistics;
    double *observed = quantiles + count * QUANTILES;
    for (size_t j = 0; j < count; j++) {
        for (int n = 0; n < abc->plan.samples; n++)
            samples[n] = (weighted){abc->statistics[abc->kept[n] * count + j], abc->weights[n]};
        find_quantiles(samples, abc->plan.samples, quantiles + j * QUANTILES);
        observed[j] = summaries->observed[j];
    }
    warn_of_misfit(study, summaries, quantiles);
    kz_arrays *arrays = study->findings;
    kz_describe_observations(arrays, study->scenario, summaries->indices, summaries->count);
    kz_arrays_axis(arrays, "statistic", "what is compared", (size_t)summaries->each,
                   kz_statistic_names);
    kz_arrays_numbers(arrays, "statistic_observed", "of the observations", "observation",
                      "statistic", observed, 1);
    add_quantiles(arrays, "statistic", "observation", "statistic", quantiles);
}

static void add_history(kz_arrays *arrays, const kz_generation *history, int count) {
    double runs[KZ_MAX_GENERATIONS];
    double tolerances[KZ_MAX_GENERATIONS];
    double samples[KZ_MAX_GENERATIONS];
    for (int i = 0; i < count; i++) {
        runs[i] = history[i].runs;
        tolerances[i] = history[i].tolerance;
        samples[i] = history[i].effective_samples;
    }
    kz_arrays_axis(arrays, "generation", "generation", (size_t)count, NULL);
    kz_arrays_numbers(arrays, "runs", "simulated so far", "generation", NULL, runs, 1);
    kz_arrays_numbers(arrays, "tolerance", "distance of the furthest run kept", "generation", NULL,
                      tolerances, 1);
    kz_arrays_numbers(arrays, "effective_samples", "1 over the sum of squared weights",
                      "generation", NULL, samples, 1);
}

bool kz_calibration_findings(const kz_study *study, const kz_abc *abc,
                             const kz_summary_statistics *summaries, const kz_generation *history,
                             kz_error *error) {
    const kz_abc_plan *plan = &abc->plan;
    weighted *samples = kz_allocate((size_t)plan->samples, sizeof *samples, error);
    double *room = kz_allocate((size_t)plan->samples * plan->parameters +
                                   (size_t)plan->statistics * (QUANTILES + 1),
                               sizeof *room, error);
    bool ok = samples && room;
    if (ok) {
        add_parameters(study, abc, samples, room);
        add_fit(study, abc, summaries, samples, room);
        add_history(study->findings, history, abc->generation);
    }
    if (abc->effective_samples < FEW_SAMPLES)
        kz_note(study->notes, KZ_WARNING,
                "the posterior rests on about %.0f runs; raise calibrate.runs",
                abc->effective_samples);
    free(samples);
    free(room);
    return ok;
}
