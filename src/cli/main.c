#include "cli/cli.h"
#include "cli/manual.h"
#include "cli/warnings.h"

#include <errno.h>
#include <hdf5.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

extern const kz_command kz_init_command;
extern const kz_command kz_run_command;
extern const kz_command kz_check_command;
extern const kz_command kz_info_command;
extern const kz_command kz_view_command;
extern const kz_command kz_export_command;
extern const kz_command kz_analyse_command;
extern const kz_command kz_compare_command;
extern const kz_command kz_report_command;
extern const kz_command kz_calibrate_command;
extern const kz_command kz_sweep_command;
extern const kz_command kz_optimise_command;
extern const kz_command kz_bench_command;

// clang-format off
static const kz_command *const commands[] = {
    &kz_init_command,
    &kz_run_command,
    &kz_check_command,
    &kz_info_command,
    &kz_view_command,
    &kz_export_command,
    &kz_analyse_command,
    &kz_compare_command,
    &kz_report_command,
    &kz_calibrate_command,
    &kz_sweep_command,
    &kz_optimise_command,
    &kz_bench_command,
    NULL,
};
// clang-format on

static void print_commands(FILE *stream) {
    fputs("kudzu simulates the spread of invasive species.\n\n"
          "usage: kudzu COMMAND ARGUMENT... [FLAG...]\n\n",
          stream);
    for (const kz_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs(
        "\nkudzu COMMAND --help lists a command's flags, and kudzu --version shows the version.\n",
        stream);
}

static void print_version(void) {
    puts("kudzu " KUDZU_VERSION);
}

static bool run_command(const kz_command *command, kz_ranks *ranks, int count, char **arguments,
                        kz_error *error) {
    kz_cli cli;
    bool ok = kz_ranks_agree(ranks,
                             kz_cli_parse(&cli, command, ranks, count, arguments, error) &&
                                 kz_cli_limit_threads(&cli, error),
                             error);
    if (ok && ranks->rank == 0)
        kz_cli_warn_of_stopped_results(&cli);
    if (ok && kz_cli_has(&cli, "help"))
        kz_cli_print_help(command);
    else if (ok && kz_cli_has(&cli, "version"))
        print_version();
    else if (ok && (command->on_every_rank || ranks->rank == 0))
        ok = command->run(&cli, error);
    ranks->agreed = ranks->agreed || !command->on_every_rank;
    kz_cli_free(&cli);
    return ok;
}

static bool dispatch(kz_ranks *ranks, int count, char **arguments, kz_error *error) {
    const char *name = arguments[0];
    for (const kz_command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return run_command(*command, ranks, count - 1, arguments + 1, error);
    if (strcmp(name, "--version") == 0)
        print_version();
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_commands(stdout);
    else if (strcmp(name, "--manual") == 0)
        kz_print_manual(commands);
    else if (strcmp(name, "--completion") == 0 && count == 2 && strcmp(arguments[1], "bash") == 0)
        kz_print_bash_completion(commands);
    else if (strcmp(name, "--completion") == 0)
        return kz_refuse(error, "there is completion for one shell: kudzu --completion bash");
    else
        return kz_refuse(error, "\"%s\" is not a command; kudzu --help lists them", name);
    return true;
}

/* Apart from the parser, which stops at the first bad argument. No flag's value begins with "--".
 */
static bool asks_for_json(char **arguments) {
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--json") == 0 || strncmp(*arguments, "--json=", 7) == 0)
            return true;
    return false;
}

static void report_failure(const kz_ranks *ranks, bool json, kz_error *error) {
    if (ranks->rank > 0 && ranks->agreed)
        return;
    if (ranks->rank > 0)
        kz_error_prefix(error, "rank %d", ranks->rank);
    /* Processes that MPI did not join all fail alike, and the first speaks for them on stdout. */
    if (json && (ranks->joined || ranks->rank == 0))
        kz_cli_print_json_error(error->message, (int)error->status);
    fprintf(stderr, "error: %s\n", error->message);
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_commands(stderr);
        return KZ_BAD_INPUT;
    }
    /* HDF5's exit handler crashes on a file that a full disk kept it from closing. */
    H5dont_atexit();
    /* A file size limit then fails a write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);

    kz_error error = {KZ_FAILED, ""};
    kz_ranks ranks;
    bool ok = kz_ranks_join(&ranks, &error) && dispatch(&ranks, count - 1, arguments + 1, &error) &&
              (fflush(stdout) == 0 || kz_fail(&error, "cannot print: %s", strerror(errno)));
    bool json = asks_for_json(arguments + 1);
    int stopped = kz_cli_signal() ? 128 + kz_cli_signal() : 0;
    if (!ok)
        report_failure(&ranks, json, &error);
    else if (stopped && json && ranks.rank == 0)
        kz_cli_print_json_error("stopped before there was anything to write", stopped);
    kz_cli_forget_warnings();
    kz_ranks_leave(&ranks, ok ? KZ_OK : error.status);
    if (!ok && error.status == KZ_FAILED) {
        /* HDF5's C++ library, which some builds of GDAL load, would run that handler all the same.
         */
        fflush(NULL);
        _Exit(KZ_FAILED);
    }
    return ok ? stopped : (int)error.status;
}
