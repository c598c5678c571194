#include "cli/cli.h"

#include <limits.h>
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

bool kz_cli_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool kz_cli_spare_input(const char *output, const char *input, kz_error *error) {
    return !kz_cli_same_file(output, input) ||
           kz_refuse(error, "%s is also an input; name another file with -o", output);
}

bool kz_cli_may_write(const kz_cli *cli, const char *path, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < cli->operand_count; i++)
        ok = kz_cli_spare_input(path, cli->operands[i], error);
    struct stat old;
    if (ok && stat(path, &old) == 0 && S_ISREG(old.st_mode) && !kz_cli_has(cli, "overwrite"))
        ok = kz_refuse(error, "%s exists; replace it with --overwrite, or name another with -o",
                       path);
    return ok;
}

const char *kz_cli_output(const kz_cli *cli, const char *fallback, kz_error *error) {
    const char *path = kz_cli_has(cli, "output") ? kz_cli_text(cli, "output") : fallback;
    bool ok = path || kz_refuse(error, "%s needs a file to write: -o FILE", cli->command->name);
    return ok && kz_cli_may_write(cli, path, error) ? path : NULL;
}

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

kz_backend *kz_cli_backend(const kz_cli *cli, kz_error *error) {
    kz_backend_options options;
    if (!kz_cli_backend_options(cli, &options, error))
        return NULL;
    /* Layers are read on as many threads as the run may use. */
    if (options.threads > 0)
        omp_set_num_threads(options.threads);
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

bool kz_cli_print_json(json_t *object, kz_error *error) {
    bool ok = object && json_dumpf(object, stdout, JSON_INDENT(2)) == 0 && putchar('\n') != EOF;
    json_decref(object);
    return ok || kz_fail(error, "cannot print the JSON");
}

bool kz_cli_wrote(const kz_cli *cli, const char *path, kz_error *error) {
    if (cli->json)
        return kz_cli_print_json(json_pack("{so}", "file", kz_json_text(path)), error);
    kz_note(&cli->notes, KZ_NOTE, "wrote %s", path);
    return true;
}

/* Atomic, since the threads that run replicates read it too. */
static atomic_int caught;

static void catch_signal(int number) {
    caught = number;
}

void kz_cli_catch_signals(void) {
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int kz_cli_signal(void) {
    return caught;
}
