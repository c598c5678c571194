#include "study/forecast/fit/evidence.h"

#include "study/forecast/fit/standardise.h"

#include <math.h>
#include <stdlib.h>

int kz_first_period_of_fit(int origin) {
    return origin < KZ_MAX_FIT_STEPS ? 0 : origin - KZ_MAX_FIT_STEPS + 1;
}

int kz_new_sites(const kz_landscape *land, int from, int to) {
    int count = 0;
    for (int site = 0; site < land->sites.count; site++)
        count += land->first[site] > from && land->first[site] <= to;
    return count;
}

static int period_of(const kz_evidence *evidence, int step) {
    return evidence->first_period + step - 1;
}

/* A region stays a source while any of its cells does. */
static bool mark_untreated(kz_evidence *evidence, kz_error *error) {
    const kz_sites *sites = &evidence->land->sites;
    const uint8_t *const *treated = evidence->land->history->treated;
    if (!treated)
        return true;
    evidence->untreated = kz_allocate(sites->count, sizeof *evidence->untreated, error);
    for (size_t cell = 0; evidence->untreated && cell < sites->cells; cell++) {
        int site = kz_site_of(sites, cell);
        for (int step = 0; site != KZ_NO_REGION && step <= evidence->steps; step++)
            if (step == 0 || !treated[period_of(evidence, step)][cell])
                evidence->untreated[site] |= 1U << step;
    }
    return evidence->untreated;
}

static bool add_effort(kz_evidence *evidence, const kz_effort_layer *layer, kz_error *error) {
    const kz_sites *sites = &evidence->land->sites;
    float **by_step = evidence->effort[evidence->effort_count++];
    float *distinct[KZ_MAX_FIT_STEPS];
    int count = 0;
    for (int step = 2; step <= evidence->steps; step++) {
        const float *const *map = &layer->values[period_of(evidence, step)];
        if (step > 2 && map[0] == map[-1]) {
            by_step[step] = by_step[step - 1];
            continue;
        }
        by_step[step] = distinct[count++] = kz_sites_means(sites, *map, error);
        if (!by_step[step])
            return false;
    }
    evidence->steady &= count == 1;
    return kz_standardise(distinct, count, sites->count, error);
}

/* The rate of the step before counts as this many records, so that a few do not set a rate. */
#define PRIOR_RECORDS 5.0

static void add_recording_rate(kz_evidence *evidence, const double *repeat_records) {
    double records = 0;
    double rate = 0;
    double *logs = evidence->recording_rate;
    for (int step = 2; step <= evidence->steps; step++)
        records += repeat_records[period_of(evidence, step)];
    if (records < 2 * PRIOR_RECORDS || evidence->steps < 3)
        return;
    for (int step = evidence->steps; step >= 2; step--) {
        int period = period_of(evidence, step);
        double known = kz_new_sites(evidence->land, -1, period - 1);
        rate = rate == 0
                   ? (repeat_records[period] + 1) / known
                   : (repeat_records[period] + PRIOR_RECORDS) / (known + PRIOR_RECORDS / rate);
        logs[step] = log(rate);
    }
    for (int step = 2; step <= evidence->steps; step++)
        logs[step] -= logs[evidence->steps];
    evidence->has_recording_rate = true;
    evidence->steady = false;
}

bool kz_evidence_init(kz_evidence *evidence, const kz_landscape *land, int origin,
                      kz_error *error) {
    const kz_history *history = land->history;
    int first_period = kz_first_period_of_fit(origin);
    *evidence = (kz_evidence){.land = land,
                              .origin = origin,
                              .first_period = first_period,
                              .steps = origin - first_period + 1,
                              .recorded_sites = kz_new_sites(land, -1, origin),
                              .visits = land->sites.regions ? NULL : history->records.visits};
    evidence->steady = !evidence->visits;
    evidence->recorded = kz_allocate(land->sites.count, sizeof *evidence->recorded, error);
    if (!evidence->recorded || !mark_untreated(evidence, error))
        return false;
    for (int site = 0; site < land->sites.count; site++) {
        int period = land->first[site] <= origin ? land->first[site] : origin + 1;
        evidence->recorded[site] = period <= first_period ? 0 : period - first_period + 1;
    }
    for (int i = 0; i < history->effort_count; i++)
        if (!add_effort(evidence, &history->effort[i], error))
            return false;
    if (evidence->steady && history->repeat_records)
        add_recording_rate(evidence, history->repeat_records);
    return true;
}

void kz_evidence_free(kz_evidence *evidence) {
    free(evidence->recorded);
    free(evidence->untreated);
    for (int i = 0; i < evidence->effort_count; i++)
        for (int step = evidence->steps; step >= 2; step--)
            if (evidence->effort[i][step] != evidence->effort[i][step - 1])
                free(evidence->effort[i][step]);
    *evidence = (kz_evidence){0};
}
