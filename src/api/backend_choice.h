/* Opens the back end that suits a job. A GPU takes long to start, so it starts on a thread of its
 * own while the job's files are read, and under `auto` only for work that repays it. */
#pragma once

#include "api/call.h"
#include "ensemble/workload.h"

#include <pthread.h>

typedef struct {
    const kz_call *call;
    kz_backend_options options;
    bool is_starting, has_tried_gpu;
    pthread_t thread;
    kz_backend *gpu;
    char why_no_gpu[256];
} kz_backend_choice;

/* Checks the call's options. Unless that fails, end the choice with kz_choice_end. */
bool kz_choice_begin(kz_backend_choice *choice, const kz_call *call, kz_error *error);

/* Whether the options ask for a GPU, or leave the choice to work for which it is quicker. Ranks
 * share the runs. */
bool kz_choice_wants_gpu(const kz_backend_choice *choice, kz_workload work);

void kz_choice_start_gpu(kz_backend_choice *choice);

/* Waits for the GPU, which stays the choice's. NULL if there is none. */
kz_backend *kz_choice_gpu(kz_backend_choice *choice);

/* The GPU if `on_gpu`, for which the CPU stands in under `auto`. The caller closes it. Under `auto`
 * a note says which it is, with `why_not_gpu` for a CPU that was asked for here. */
kz_backend *kz_choice_take(kz_backend_choice *choice, bool on_gpu, const char *why_not_gpu,
                           kz_error *error);

void kz_choice_end(kz_backend_choice *choice);

/* All those steps, for a command that has nothing to do meanwhile. Without `work`, `auto` takes any
 * GPU. It takes none that has less than `bytes` free. */
kz_backend *kz_call_backend(const kz_call *call, const kz_workload *work, size_t bytes,
                            kz_error *error);

#define KZ_QUICKER_ON_CPU "this job is too small to gain from a GPU"
#define KZ_TOO_LARGE_FOR_GPU "the job is too large for the GPU's memory"
