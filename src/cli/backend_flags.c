#include "cli/cli.h"
#include "kernels/cpu/host.h"

#include <limits.h>
#include <omp.h>

bool kz_cli_backend_options(const kz_cli *cli, kz_backend_options *options, kz_error *error) {
    *options =
        (kz_backend_options){.kind = KZ_BACKEND_AUTO,
                             .neighbours = kz_cli_has(cli, "device") ? 0 : cli->ranks->local_rank,
                             .threads = cli->ranks->cores};
    const char *name = kz_cli_text(cli, "backend");
    if (name && strcmp(name, "cpu") == 0)
        options->kind = KZ_BACKEND_CPU;
    else if (name && strcmp(name, "cuda") == 0)
        options->kind = KZ_BACKEND_CUDA;
    else if (name && strcmp(name, "auto") != 0)
        return kz_refuse(error, "--backend is \"%s\", but must be auto, cpu or cuda", name);
    return kz_cli_integer(cli, "device", 0, INT_MAX, &options->device, error) &&
           kz_cli_integer(cli, "threads", 1, KZ_MAX_THREADS, &options->threads, error);
}

bool kz_cli_limit_threads(const kz_cli *cli, kz_error *error) {
    kz_backend_options options;
    if (!kz_cli_backend_options(cli, &options, error))
        return false;
    omp_set_num_threads(options.threads > 0 ? options.threads : kz_host_threads());
    return true;
}

kz_backend *kz_cli_backend(const kz_cli *cli, kz_error *error) {
    kz_backend_options options;
    if (!kz_cli_backend_options(cli, &options, error))
        return NULL;
    char why[256] = "";
    kz_backend *backend = kz_backend_open(&options, why, sizeof why);
    if (!backend)
        kz_error_set(error, KZ_BAD_INPUT, "%s%s", why,
                     options.kind == KZ_BACKEND_CPU ? "" : "; --backend cpu needs no GPU");
    else if (options.kind == KZ_BACKEND_AUTO)
        kz_note(&cli->notes, KZ_NOTE, "using the %s back end on %s%s%s", backend->name,
                backend->hardware, *why ? "; " : "", why);
    return backend;
}
