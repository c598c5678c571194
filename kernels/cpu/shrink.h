#pragma once

#include "kernels/model/shrink.h"

/* The pass on host memory. It needs no back end, so that layers and stored maps can use it too. */
void kz_shrink_on_host(const kz_shrink *pass, int threads);
