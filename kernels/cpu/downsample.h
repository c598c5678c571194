#pragma once

#include "kernels/model/observe/downsample.h"

/* The pass on host memory. It needs no back end, so that layers and stored maps can use it too. */
void kz_downsample_on_host(const kz_downsample *pass, int threads);
