#include "stats/probability_scores.h"

#include "stats/auc.h"

#include <math.h>

const double KZ_RELIABILITY_BOUNDS[KZ_RELIABILITY_BINS + 1] = {0,   0.001, 0.01, 0.05, 0.1, 0.2,
                                                               0.4, 0.6,   0.8,  0.95, 1};

typedef struct {
    const float *chances;
    const uint8_t *happened;
} outcomes;

double kz_clip_chance(double chance) {
    return chance < 1e-5 ? 1e-5 : chance > 1 - 1e-4 ? 1 - 1e-4 : chance;
}

/* A bin holds its lower bound, which is compared in the chance's own precision. */
static int bin_of(float chance) {
    int bin = 0;
    while (bin + 1 < KZ_RELIABILITY_BINS && chance >= (float)KZ_RELIABILITY_BOUNDS[bin + 1])
        bin++;
    return bin;
}

static kz_case case_at(const void *context, size_t index) {
    const outcomes *all = context;
    return (kz_case){all->chances[index], all->happened[index]};
}

bool kz_score_probabilities(size_t count, const float *chances, const uint8_t *happened,
                            kz_probability_scores *scores, kz_error *error) {
    *scores = (kz_probability_scores){0};
    for (size_t i = 0; i < count; i++) {
        if (isnan(chances[i]))
            continue;
        double chance = chances[i];
        bool event = happened[i];
        double clipped = kz_clip_chance(chance);
        scores->cases++;
        scores->events += event;
        scores->expected += chance;
        scores->log_loss -= log(event ? clipped : 1 - clipped);
        scores->brier += (chance - event) * (chance - event);
        int bin = bin_of(chances[i]);
        scores->reliability.cases[bin]++;
        scores->reliability.expected[bin] += chance;
        scores->reliability.events[bin] += event;
    }
    scores->log_loss = scores->cases ? scores->log_loss / (double)scores->cases : NAN;
    scores->brier = scores->cases ? scores->brier / (double)scores->cases : NAN;
    outcomes all = {chances, happened};
    kz_cases cases = {count, case_at, &all, scores->events, scores->cases - scores->events};
    return kz_auc(&cases, &scores->auc, error);
}
