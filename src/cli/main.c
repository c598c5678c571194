#include "base/json.h"
#include "cli/flags.h"
#include "cli/manual.h"
#include "cli/mpi_ranks.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "viz/window.h"

#include <errno.h>
#include <hdf5.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    kudzu_run *run;
    kz_ranks ranks;
    kz_progress_bar bar;
    bool printed, stopped;
} program;

static void print_message(void *context, int is_warning, const char *message) {
    kz_progress_wipe(&((program *)context)->bar);
    fprintf(stderr, "%s: %s\n", is_warning ? "warning" : "note", message);
}

static void print_text(void *context, const char *text) {
    program *self = context;
    kz_progress_wipe(&self->bar);
    self->printed = true;
    fputs(text, stdout);
    fflush(stdout);
}

static bool execute(program *self, const char *command, const kz_arguments *arguments,
                    kz_error *error) {
    kudzu_run *run = self->run;
    const kz_ranks *ranks = &self->ranks;
    kudzu_listen(run, print_message, self);
    kudzu_on_print(run, print_text, self);
    if (isatty(STDERR_FILENO))
        kudzu_on_progress(run, kz_progress_draw, &self->bar);
    kz_window_attach(run);
    kz_stop_on_signals(run);
    kudzu_status status =
        kudzu_share_work(run, &(kudzu_ranks){ranks->rank, ranks->size, ranks->local_rank,
                                             ranks->local_size, ranks->cores, ranks->context,
                                             ranks->broadcast, ranks->gather, ranks->sum});
    if (status == KUDZU_OK)
        status = kudzu_execute(run, command, arguments->operands, arguments->operand_count, NULL);
    kz_stop_on_signals(NULL);
    kz_progress_wipe(&self->bar);
    self->stopped = status == KUDZU_STOPPED;
    if (status == KUDZU_OK || self->stopped)
        return true;
    self->ranks.agreed = !kudzu_failed_alone(run);
    kz_error_set(error, (kz_status)status, "%s", kudzu_message(run));
    return false;
}

static bool run_command(program *self, const kudzu_command_help *command, int count, char **words,
                        kz_error *error) {
    kz_arguments arguments;
    bool ok = kz_ranks_agree(&self->ranks,
                             kz_parse_arguments(&arguments, self->run, count, words, error), error);
    if (ok && arguments.help)
        kz_print_help(command);
    else if (ok && arguments.version)
        printf("kudzu %s\n", kudzu_version());
    else if (ok)
        ok = execute(self, command->name, &arguments, error);
    free((void *)arguments.operands);
    return ok;
}

static bool dispatch(program *self, int count, char **words, kz_error *error) {
    const char *name = words[0];
    const kudzu_command_help *command;
    for (int i = 0; (command = kudzu_describe_command(i)); i++)
        if (strcmp(name, command->name) == 0)
            return run_command(self, command, count, words, error);
    if (strcmp(name, "--version") == 0)
        printf("kudzu %s\n", kudzu_version());
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        kz_print_commands(stdout);
    else if (strcmp(name, "--manual") == 0)
        kz_print_manual();
    else if (strcmp(name, "--completion") == 0 && count == 2 && strcmp(words[1], "bash") == 0)
        kz_print_bash_completion();
    else if (strcmp(name, "--completion") == 0)
        return kz_refuse(error, "there is completion for one shell: kudzu --completion bash");
    else
        return kudzu_execute(self->run, name, NULL, 0, NULL) == KUDZU_OK ||
               kz_refuse(error, "%s", kudzu_message(self->run));
    return true;
}

/* Apart from the parser, which stops at the first bad argument. No flag's value begins with "--".
 */
static bool asks_for_json(char **words) {
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--json") == 0 || strncmp(*words, "--json=", 7) == 0)
            return true;
    return false;
}

/* With the warnings of the command, if it got that far. */
static void print_json_error(const program *self, const char *message, int status) {
    if (self->printed)
        return;
    json_t *object = json_loads(kudzu_summary(self->run), 0, NULL);
    json_object_set_new(object, "error", kz_json_text(message));
    json_object_set_new(object, "status", json_integer(status));
    json_dumpf(object, stdout, JSON_INDENT(2));
    putchar('\n');
    fflush(stdout);
    json_decref(object);
}

static void report_failure(const program *self, bool json, kz_error *error) {
    const kz_ranks *ranks = &self->ranks;
    if (ranks->rank > 0 && ranks->agreed)
        return;
    if (ranks->rank > 0)
        kz_error_prefix(error, "rank %d", ranks->rank);
    /* Processes that MPI did not join all fail alike, and the first speaks for them on stdout. */
    if (json && (ranks->size > 1 || ranks->rank == 0))
        print_json_error(self, error->message, (int)error->status);
    fprintf(stderr, "error: %s\n", error->message);
}

/* A stop without a signal here came from the window, or from a signal to another rank. */
static int status_after_stop(const program *self) {
    int number = kz_signal_caught();
    return number ? 128 + number : self->stopped && self->ranks.size == 1 ? 128 + SIGINT : 0;
}

int main(int count, char **words) {
    if (count < 2) {
        kz_print_commands(stderr);
        return KZ_BAD_INPUT;
    }
    /* HDF5's exit handler crashes on a file that a full disk kept it from closing. */
    H5dont_atexit();
    /* Before CUDA 12.2, a GPU's start would load every kernel, used or not. */
    setenv("CUDA_MODULE_LOADING", "LAZY", 0);
    /* A file size limit then fails a write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);

    kz_error error = {KZ_FAILED, ""};
    program self = {.run = kudzu_new()};
    bool ok = kz_mpi_join(&self.ranks, &error) && (self.run || kz_fail(&error, "out of memory")) &&
              dispatch(&self, count - 1, words + 1, &error);
    int stopped = status_after_stop(&self);
    ok = ok && ((fflush(stdout) == 0 && !ferror(stdout)) || stopped ||
                kz_fail(&error, "cannot print: %s", strerror(errno)));
    bool json = asks_for_json(words + 1);
    if (!ok)
        report_failure(&self, json, &error);
    else if (stopped && json && self.ranks.rank == 0)
        print_json_error(&self, "stopped before there was anything to write", stopped);
    kudzu_free(self.run);
    kz_mpi_leave(&self.ranks, ok ? KZ_OK : (int)error.status);
    if (!ok && error.status == KZ_FAILED) {
        /* HDF5's C++ library, which some builds of GDAL load, would run that handler all the same.
         */
        fflush(NULL);
        _Exit(KZ_FAILED);
    }
    return ok ? stopped : (int)error.status;
}
