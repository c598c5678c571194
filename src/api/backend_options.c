/* The hardware that a call runs on. */
#include "api/call.h"
#include "kernels/cpu/cgroup.h"
#include "kernels/cpu/host.h"

#include <limits.h>
#include <omp.h>

bool kz_call_backend_options(const kz_call *call, kz_backend_options *options, kz_error *error) {
    const kz_ranks *ranks = call->ranks;
    *options = call->run->backend;
    options->neighbours = kz_call_has(call, "device") || options->device ? 0 : ranks->local_rank;
    if (!options->threads && ranks->cores)
        options->threads =
            (int)fmax(1, fmin(fmin(ranks->cores, KZ_MAX_THREADS),
                              kz_read_cgroup_limits("").cores / fmax(ranks->local_size, 1)));
    const char *name = kz_call_text(call, "backend");
    if (name && strcmp(name, "cpu") == 0)
        options->kind = KZ_BACKEND_CPU;
    else if (name && strcmp(name, "cuda") == 0)
        options->kind = KZ_BACKEND_CUDA;
    else if (name && strcmp(name, "auto") == 0)
        options->kind = KZ_BACKEND_AUTO;
    else if (name)
        return kz_refuse(error, "--backend is \"%s\", but must be auto, cpu or cuda", name);
    return kz_call_integer(call, "device", 0, INT_MAX, &options->device, error) &&
           kz_call_integer(call, "threads", 1, KZ_MAX_THREADS, &options->threads, error);
}

bool kz_call_limit_threads(const kz_call *call, kz_error *error) {
    kz_backend_options options;
    if (!kz_call_backend_options(call, &options, error))
        return false;
    omp_set_num_threads(options.threads > 0 ? options.threads : kz_host_threads());
    return true;
}
