#include "api/backend_choice.h"

#include "kernels/cpu/host.h"

#include <signal.h>

bool kz_choice_begin(kz_backend_choice *choice, const kz_call *call, kz_error *error) {
    *choice = (kz_backend_choice){.call = call};
    return kz_call_backend_options(call, &choice->options, error);
}

bool kz_choice_wants_gpu(const kz_backend_choice *choice, kz_workload work) {
    const kz_backend_options *options = &choice->options;
    if (options->kind != KZ_BACKEND_AUTO)
        return options->kind == KZ_BACKEND_CUDA;
    work.runs = ceil(work.runs / choice->call->ranks->size);
    return kz_gpu_is_quicker(work, options->threads ? options->threads : kz_host_threads());
}

static void *open_gpu(void *argument) {
    kz_backend_choice *choice = argument;
    kz_backend_options options = choice->options;
    options.kind = KZ_BACKEND_CUDA;
    choice->gpu = kz_backend_open(&options, choice->why_no_gpu, sizeof choice->why_no_gpu);
    return NULL;
}

/* Without the thread, the GPU starts when it is waited for. Signals are for the caller's thread. */
void kz_choice_start_gpu(kz_backend_choice *choice) {
    if (choice->has_tried_gpu)
        return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    choice->is_starting = choice->has_tried_gpu =
        pthread_create(&choice->thread, NULL, open_gpu, choice) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

kz_backend *kz_choice_gpu(kz_backend_choice *choice) {
    if (choice->is_starting)
        pthread_join(choice->thread, NULL);
    else if (!choice->has_tried_gpu)
        open_gpu(choice);
    choice->is_starting = false;
    choice->has_tried_gpu = true;
    return choice->gpu;
}

kz_backend *kz_choice_take(kz_backend_choice *choice, bool on_gpu, const char *why_not_gpu,
                           kz_error *error) {
    kz_backend_options options = choice->options;
    kz_backend *backend = on_gpu ? kz_choice_gpu(choice) : NULL;
    const char *why = on_gpu ? choice->why_no_gpu : why_not_gpu;
    char failure[256];
    if (backend) {
        choice->gpu = NULL;
    } else if (options.kind == KZ_BACKEND_CUDA) {
        kz_error_set(error, KZ_BAD_INPUT, "%s; --backend cpu needs no GPU", why);
    } else {
        options.kind = KZ_BACKEND_CPU;
        if (!(backend = kz_backend_open(&options, failure, sizeof failure)))
            kz_error_set(error, KZ_FAILED, "%s", failure);
    }
    if (backend && choice->options.kind == KZ_BACKEND_AUTO)
        kz_note(&choice->call->notes, KZ_NOTE, "using the %s back end on %s%s%s", backend->name,
                backend->hardware, *why ? "; " : "", why);
    return backend;
}

void kz_choice_end(kz_backend_choice *choice) {
    kz_backend *unused = choice->has_tried_gpu ? kz_choice_gpu(choice) : NULL;
    if (unused)
        unused->close(unused);
    choice->gpu = NULL;
}

kz_backend *kz_call_backend(const kz_call *call, const kz_workload *work, size_t bytes,
                            kz_error *error) {
    kz_backend_choice choice;
    if (!kz_choice_begin(&choice, call, error))
        return NULL;
    bool wanted =
        work ? kz_choice_wants_gpu(&choice, *work) : choice.options.kind != KZ_BACKEND_CPU;
    kz_backend *gpu = wanted ? kz_choice_gpu(&choice) : NULL;
    bool too_large = gpu && choice.options.kind == KZ_BACKEND_AUTO && gpu->bytes_free(gpu) < bytes;
    kz_backend *backend = kz_choice_take(
        &choice, wanted && !too_large, too_large ? KZ_TOO_LARGE_FOR_GPU : KZ_QUICKER_ON_CPU, error);
    kz_choice_end(&choice);
    return backend;
}
