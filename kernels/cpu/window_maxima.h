#pragma once

#include "kernels/backend.h"

/* For a pass of which kz_window_goes_by_tiles. */
void kz_cpu_window_maxima(const kz_backend *backend, const kz_window *window);
