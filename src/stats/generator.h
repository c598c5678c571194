/* Philox streams for a study's own draws, independent of those of any run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    KZ_STREAM_PROPOSALS,
    KZ_STREAM_POSTERIOR,
    KZ_STREAM_DESIGN,
    KZ_STREAM_BOOTSTRAP,
    KZ_STREAM_CHAINS,
    KZ_STREAM_PREDICTION,
    KZ_STREAM_WALK,
    KZ_STREAM_HAZARD,
    KZ_STREAM_CLEAR_RUNS
} kz_study_stream;

typedef struct {
    uint64_t seed;
    kz_study_stream use;
    uint64_t drawn;
} kz_generator;

/* Between 0 and 1, and never either. */
double kz_generator_uniform(kz_generator *generator);

enum { KZ_DRAWS_FOR_NORMAL = 2 };

double kz_generator_normal(kz_generator *generator);

/* Draws an index in proportion to its weight, given the cumulative weights. */
int kz_generator_pick(kz_generator *generator, const double *cumulative, int count);
