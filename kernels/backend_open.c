/* Chooses a back end. Only this file knows them all; each of them knows only backend.h. */
#include "kernels/backend.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cuda/open.h"

#include <stdio.h>

kz_backend *kz_backend_open(const kz_backend_options *options, char *why, size_t why_size) {
    why[0] = '\0';
    if (options->kind == KZ_BACKEND_CUDA) {
#ifdef KUDZU_HAS_CUDA
        return kz_cuda_open(options->device, options->neighbours, why, why_size);
#else
        snprintf(why, why_size, "this kudzu was built without the CUDA toolkit");
        return NULL;
#endif
    }
    kz_backend *backend = kz_cpu_open(options);
    if (!backend)
        snprintf(why, why_size, "out of memory");
    return backend;
}
