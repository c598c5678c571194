#pragma once

#include "kernels/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NULL, with the reason in `why`, if that GPU cannot be used. */
kz_backend *kz_cuda_open(int device, int neighbours, char *why, size_t why_size);

#ifdef __cplusplus
}
#endif
