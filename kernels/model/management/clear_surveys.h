/* Survey steps that find nothing: their chance, and the rules that stop after some in a row. */
#pragma once

#include "kernels/model/management/intervention.h"

/* The hazard of detection is minus the logarithm of the chance of finding nothing. It is summed in
 * whole units, and a cell that reaches the most is taken as sure to be found. */
#define KZ_HAZARD_UNIT 0x1p-25F
#define KZ_MOST_HAZARD 32.0F

enum { KZ_TALLIED_SURVEYS = 256 };

/* Of the surveys of one population in one step. Starts zeroed. */
typedef struct {
    uint64_t hazard;
    uint8_t entries[KZ_TALLIED_SURVEYS / 8]; /* a bit for each survey that looked */
    uint8_t looked, found;
    bool adds_hazard; /* the survey under way does */
} kz_survey_tally;

KZ_RULE uint64_t kz_hazard_of_lanes(const uint32_t counts[KZ_LANES], const kz_chances *chances) {
    uint32_t units[KZ_LANES];
    KZ_EACH_LANE (lane) {
        float yes = chances->yes[lane];
        float each = yes < 0.01F ? -kz_log1pf(-yes) : -kz_logf(fmaxf(chances->no[lane], 1e-30F));
        float hazard = each * (float)counts[lane];
        hazard = hazard < KZ_MOST_HAZARD ? hazard : KZ_MOST_HAZARD;
        units[lane] = (uint32_t)(int32_t)(hazard * (1.0F / KZ_HAZARD_UNIT) + 0.5F);
    }
    return kz_sum_of_lanes(units);
}

typedef struct {
    const kz_survey_tally *tally; /* NULL in a step without surveys */
    /* Either the step's series, */
    uint64_t *clear;
    double *hazard;
    /* or how many clear steps an entry needs to stop, of `all`. `before` is NULL at step 0. */
    uint64_t *needed;
    const uint64_t *before;
    uint64_t all;
    int survey; /* whose steps alone count; -1 for those of any */
} kz_survey_step;

KZ_RULE void kz_close_survey_step(const kz_survey_step *step) {
    bool looked = step->tally && step->tally->looked;
    bool found = looked && step->tally->found;
    if (step->needed) {
        uint64_t before = step->before ? *step->before : step->all;
        bool counts = looked && (step->survey < 0 ||
                                 step->tally->entries[step->survey / 8] >> step->survey % 8 & 1);
        *step->needed = before == 0 ? 0 : found ? step->all : before - counts;
    } else if (looked) {
        *step->clear = !found;
        /* A find is known by a hazard above 0 in a step that is not clear. */
        *step->hazard = fmax((double)step->tally->hazard, (double)found) * KZ_HAZARD_UNIT;
    }
}
