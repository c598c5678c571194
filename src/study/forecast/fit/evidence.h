/* What was known at one origin, in the steps of its fit.
 *
 * The sites recorded in the first period are colonised at step 0. Step 1 stands for their spread up
 * to the end of that period, in which nothing else was recorded. Each later step is a period, and
 * the last is the origin. */
#pragma once

#include "study/forecast/fit/landscape.h"

enum {
    KZ_MAX_FIT_STEPS = 24, /* earlier records count as of the first period */
    KZ_MAX_EFFORT_TERMS = KZ_MAX_EFFORT_LAYERS
};

typedef struct {
    const kz_landscape *land;
    int origin, first_period, steps;
    uint8_t *recorded; /* each site's step of first record, or steps + 1 */
    int recorded_sites;

    /* For each site, bit t - 1 is set unless treatment keeps it from being a source in step t. The
     * bit after the last step's holds for the future. NULL without treatment. */
    uint32_t *untreated;

    /* Standardised, by step and site; steps may share an array. */
    float *effort[KZ_MAX_EFFORT_TERMS][KZ_MAX_FIT_STEPS + 1];
    int effort_count;

    /* Without dated effort or visits: the log of the records for each known cell, by step, less
     * that of the origin. */
    bool has_recording_rate;
    double recording_rate[KZ_MAX_FIT_STEPS + 1];

    const uint16_t *const *visits; /* by period and site; or NULL */
    bool steady;                   /* a site's chance of detection is the same in every step */
} kz_evidence;

/* Free it also after a failure. */
bool kz_evidence_init(kz_evidence *evidence, const kz_landscape *land, int origin, kz_error *error);
void kz_evidence_free(kz_evidence *evidence);

int kz_first_period_of_fit(int origin);

/* The sites first recorded after `from`, up to `to`. */
int kz_new_sites(const kz_landscape *land, int from, int to);

/* Bit t - 1 is set if a site that was colonised at `colonised` is a source in step t. */
static inline uint32_t kz_source_steps(const kz_evidence *evidence, int site, int colonised) {
    uint32_t steps = ((1U << evidence->steps) - 1) & (UINT32_MAX << colonised);
    return evidence->untreated ? steps & evidence->untreated[site] : steps;
}
