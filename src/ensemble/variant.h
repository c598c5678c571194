/* A scenario with other numbers for some of its keys, and a run that can be set up for any such. */
#pragma once

#include "engine/run.h"

/* What is varied. Its parts must outlive every variant. */
typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    const char *const *keys;                       /* as for --set */
    int key_count;                                 /* may be 0 */
    uint32_t least_capacities[KZ_MAX_POPULATIONS]; /* counts are stored for at least this, so that
                                                      runs can be summed */
    kz_run_options options;                        /* of the runs of trials */
} kz_variation;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
} kz_variant;

/* Checked like any scenario; an error names the values. Keys of layers and of the places of
 * introductions make it read the world's files again. Threads may call it at once. */
kz_variant *kz_variant_create(const kz_variation *variation, const double *values, kz_error *error);
void kz_variant_free(kz_variant *variant);

/* Puts "with KEY = VALUE, ...: " before the message. */
void kz_variation_prefix_error(const kz_variation *variation, const double *values,
                               kz_error *error);

/* Fill in the back end and the options, and zero the rest. */
typedef struct {
    kz_backend *backend;
    kz_run_options options;
    kz_run *run;         /* the same one from its first start on */
    kz_variant *variant; /* that the run is of */
    double values[KZ_MAX_VARIED_KEYS];
    bool is_set_up; /* for `values` */
} kz_variant_run;

/* To step 0 of that replicate. With the values of the last start, it is only a reset. A variant run
 * serves one variation. */
bool kz_variant_run_start(kz_variant_run *variant_run, const kz_variation *variation,
                          const double *values, int replicate, kz_error *error);
void kz_variant_run_free(kz_variant_run *variant_run);
