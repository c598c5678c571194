/* An occupancy model that was fitted on a grid, as samples from which each replicate takes one. It
 * stands in for a scenario's population and dispersal; result/occupancy_posterior.h defines it. */
#pragma once

#include "geo/grid.h"
#include "world/log_linear.h"
#include "world/start_states.h"

typedef struct {
    double log_rate, scale, shape, year_effect_sd;
    kz_log_linear suitability; /* habitat, times the covariates' part */
} kz_fitted_sample;

/* Every map is rows x cols. */
typedef struct kz_fitted_model {
    const char *name; /* of its file, for messages */
    const kz_grid *grid;
    const uint8_t *inside;         /* NULL if every cell is */
    const uint8_t *treated;        /* no sources; NULL if there are none */
    const uint8_t *recorded;       /* before step 0 */
    const uint8_t *recorded_later; /* in a period that was too incomplete to fit; or NULL */
    kz_start_states start;

    const kz_fitted_sample *samples;
    int sample_count;
    const int *order; /* of the samples, shuffled by the seed */
} kz_fitted_model;

/* Replicates go through all the samples before any comes again. */
static inline int kz_sample_of(const kz_fitted_model *model, int replicate) {
    return model->order[replicate % model->sample_count];
}
