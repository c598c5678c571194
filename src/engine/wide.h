/* Dispersal by Fourier transform, in the steps where so many would fly that it pays. */
#pragma once

#include "engine/run.h"
#include "engine/transport.h"

typedef struct kz_wide kz_wide;

/* Back-end memory for a plan's transform, beside the map of rain. */
size_t kz_wide_bytes(const kz_plan *plan, const kz_shape *shape);

/* Does nothing unless the plan of dispersal has blocks. */
bool kz_wide_open(kz_run *run, kz_error *error);
void kz_wide_free(kz_wide *wide);

/* Makes a fused update read the rain that the transform has left. */
void kz_take_wide_rain(const kz_wide *wide, kz_update *update);

/* Weighs the parents' output, and says in `taken` whether the transform has dispersed it. If so,
 * their flights have landed, the map of rain is whole, and the tiles under it are live. */
bool kz_disperse_widely(kz_run *run, kz_parents parents, bool *taken, kz_error *error);
