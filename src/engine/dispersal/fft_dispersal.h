/* Dispersal by Fourier transform, in the steps where it is cheaper than the stencil and the jumps.
 */
#pragma once

#include "engine/run_internals.h"

typedef struct kz_fft_dispersal kz_fft_dispersal;

/* Back-end memory for a plan's transform, beside the map of propagule pressure. */
size_t kz_fft_dispersal_bytes(const kz_plan *plan, const kz_shape *shape);

/* Does nothing unless the plan of dispersal has blocks. */
bool kz_fft_dispersal_open(kz_run *run, kz_error *error);
void kz_fft_dispersal_free(kz_fft_dispersal *fft);

/* Sums the parents' output, and says in `taken` whether the transform has dispersed it. If so,
 * their jumps have landed, the map of propagule pressure is whole, and the tiles under it are live.
 */
bool kz_disperse_by_fft(kz_run *run, kz_parents parents, bool *taken, kz_error *error);
