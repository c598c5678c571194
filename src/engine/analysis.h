/* Window statistics and levels of a plane of counts, for a run or for stored snapshots. */
#pragma once

#include "kernels/backend.h"
#include "scenario/scenario.h"

typedef struct kz_analyser kz_analyser;

/* Back-end memory for an analyser; without `maps` it finds the windows' maxima alone. */
size_t kz_analyser_bytes(const kz_analysis *analysis, const kz_shape *shape, bool maps);

kz_analyser *kz_analyser_create(kz_backend *backend, const kz_analysis *analysis,
                                const kz_shape *shape, bool maps, kz_error *error);
void kz_analyser_free(kz_analyser *analyser);

typedef struct {
    kz_plane mean, variance;
} kz_window_maps;

/* The padding of `counts` must be marked as outside. `maxima` is NULL, or two floats in back-end
 * memory that are raised to the largest mean and variance. The planes belong to the analyser. */
kz_window_maps kz_analyse_windows(kz_analyser *analyser, kz_plane counts, float *maxima);
void kz_analyse_window_maxima(kz_analyser *analyser, kz_plane counts, const uint8_t *live,
                              float *maxima);
kz_plane kz_analyse_levels(kz_analyser *analyser, kz_plane counts);
