/* A run's life, settings, inputs and callbacks. */
#include "api/handle.h"

#include "api/host.h"
#include "base/text.h"

#include <stdlib.h>

kudzu_status kz_status_of(const kudzu_run *run, bool ok) {
    if (ok)
        return KUDZU_OK;
    return run && run->error.status == KZ_BAD_INPUT ? KUDZU_BAD_INPUT : KUDZU_FAILED;
}

bool kz_is_closed(kudzu_run *run) {
    return run &&
           (!run->engine ||
            kz_refuse(&run->error, "the run is open already; use another from kudzu_new")) &&
           (!run->busy || kz_refuse(&run->error, "a callback may only call kudzu_stop on its run"));
}

bool kz_is_given(kudzu_run *run, const void *argument, const char *name) {
    return run && (argument || kz_refuse(&run->error, "`%s` is NULL", name));
}

static bool add_option(kz_given_options *options, const char *name, const char *value,
                       kz_error *error) {
    size_t count = (size_t)options->count;
    kz_given_option *longer = realloc(options->items, (count + 1) * sizeof *longer);
    if (!longer)
        return kz_fail(error, "out of memory");
    options->items = longer;
    kz_given_option added = {strdup(name), value ? strdup(value) : NULL};
    if (added.name && (added.value || !value)) {
        longer[options->count++] = added;
        return true;
    }
    free(added.name);
    free(added.value);
    return kz_fail(error, "out of memory");
}

void kz_given_options_free(kz_given_options *options) {
    for (int i = 0; i < options->count; i++) {
        free(options->items[i].name);
        free(options->items[i].value);
    }
    free(options->items);
    *options = (kz_given_options){0};
}

const char *kudzu_version(void) {
    return KUDZU_VERSION;
}

kudzu_run *kudzu_new(void) {
    kudzu_run *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    run->ranks = KZ_ALONE;
    kz_stopper_init(&run->stopper);
    return run;
}

void kudzu_free(kudzu_run *run) {
    if (!run)
        return;
    kz_host_settings host = kz_host_save();
    kz_run_free(run->engine);
    kz_model_release(run->model);
    kz_inputs_free(&run->inputs);
    kz_host_restore(&host);
    kz_given_options_free(&run->settings);
    kz_given_options_free(&run->options);
    kz_stopper_free(&run->stopper);
    free(run->summary);
    free(run->warnings);
    free(run);
}

const char *kudzu_message(const kudzu_run *run) {
    return run ? run->error.message : "out of memory";
}

const char *kudzu_summary(const kudzu_run *run) {
    return run && run->summary ? run->summary : "{}";
}

const char *kudzu_warnings(const kudzu_run *run) {
    return run && run->warnings ? run->warnings : "";
}

kudzu_status kudzu_set(kudzu_run *run, const char *setting) {
    return kz_status_of(run, kz_is_closed(run) && kz_is_given(run, setting, "setting") &&
                                 add_option(&run->settings, "set", setting, &run->error));
}

kudzu_status kudzu_option(kudzu_run *run, const char *name, const char *value) {
    return kz_status_of(
        run, kz_is_closed(run) && kz_is_given(run, name, "name") &&
                 (*name != '-' ||
                  kz_refuse(&run->error, "name the option %.200s without its dashes", name)) &&
                 add_option(&run->options, name, value, &run->error));
}

static bool choose_backend(kudzu_run *run, const char *name, int device, int threads) {
    static const kz_backend_kind kinds[] = {KZ_BACKEND_AUTO, KZ_BACKEND_CPU, KZ_BACKEND_CUDA};
    int place = kz_place_among(name, "auto|cpu|cuda");
    if (place < 0)
        return kz_refuse(&run->error, "the back end is \"%s\", but must be auto, cpu or cuda",
                         name);
    if (device < 0 || threads < 0 || threads > KZ_MAX_THREADS)
        return kz_refuse(&run->error, "`device` must be 0 or more, and `threads` from 0 to %d",
                         KZ_MAX_THREADS);
    run->backend = (kz_backend_options){.kind = kinds[place], .device = device, .threads = threads};
    return true;
}

kudzu_status kudzu_choose_backend(kudzu_run *run, const char *name, int device, int threads) {
    return kz_status_of(run, kz_is_closed(run) && kz_is_given(run, name, "name") &&
                                 choose_backend(run, name, device, threads));
}

static bool share_work(kudzu_run *run, const kudzu_ranks *ranks) {
    if (ranks->size < 1 || ranks->size > KZ_MAX_RANKS || ranks->rank < 0 ||
        ranks->rank >= ranks->size || ranks->local_rank < 0 || ranks->cores < 0)
        return kz_refuse(&run->error, "there must be 1 to %d ranks, numbered from 0", KZ_MAX_RANKS);
    if (ranks->size > 1 && (!ranks->broadcast || !ranks->gather || !ranks->sum))
        return kz_refuse(&run->error, "several ranks need `broadcast`, `gather` and `sum`");
    run->ranks = (kz_ranks){ranks->rank,       ranks->size,   ranks->local_rank,
                            ranks->local_size, ranks->cores,  ranks->context,
                            ranks->broadcast,  ranks->gather, .sum = ranks->sum};
    return true;
}

kudzu_status kudzu_share_work(kudzu_run *run, const kudzu_ranks *ranks) {
    return kz_status_of(run, kz_is_closed(run) && kz_is_given(run, ranks, "ranks") &&
                                 share_work(run, ranks));
}

int kudzu_failed_alone(const kudzu_run *run) {
    return run && run->ranks.size > 1 && !run->ranks.agreed;
}

static bool may_give(kudzu_run *run, const char *name, const void *input, const char *argument) {
    return kz_is_closed(run) && kz_is_given(run, name, "name") &&
           (*name || kz_refuse(&run->error, "`name` is empty")) &&
           kz_is_given(run, input, argument);
}

kudzu_status kudzu_give_scenario(kudzu_run *run, const char *name, const char *text) {
    return kz_status_of(run, may_give(run, name, text, "text") &&
                                 kz_inputs_add_scenario(&run->inputs, name, text, &run->error));
}

kudzu_status kudzu_give_layer(kudzu_run *run, const char *name, const kudzu_layer *layer) {
    if (!may_give(run, name, layer, "layer"))
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    bool ok = kz_inputs_add_layer(&run->inputs, name, layer, &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, ok);
}

kudzu_status kudzu_give_table(kudzu_run *run, const char *name, const kudzu_column *columns,
                              int column_count, size_t rows) {
    if (!may_give(run, name, columns, "columns"))
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    bool ok = kz_inputs_add_table(&run->inputs, name, columns, column_count, rows, &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, ok);
}

kudzu_status kudzu_give_result(kudzu_run *run, const char *name, const kudzu_result *result) {
    if (!may_give(run, name, result, "result"))
        return kz_status_of(run, false);
    kz_host_settings host = kz_host_save();
    bool ok = kz_inputs_add_result(&run->inputs, name, result->stored, &run->error);
    kz_host_restore(&host);
    return kz_status_of(run, ok);
}

void kudzu_listen(kudzu_run *run, kudzu_listener *listener, void *context) {
    if (!run)
        return;
    run->listener = listener;
    run->listener_context = context;
}

void kudzu_on_progress(kudzu_run *run, kudzu_progress_listener *listener, void *context) {
    if (!run)
        return;
    run->progress_listener = listener;
    run->progress_context = context;
}

void kudzu_stop_when(kudzu_run *run, kudzu_stop_check *check, void *context) {
    if (!run)
        return;
    run->stop_check = check;
    run->stop_context = context;
}

void kudzu_on_print(kudzu_run *run, kudzu_printer *printer, void *context) {
    if (!run)
        return;
    run->printer = printer;
    run->printer_context = context;
}

int kudzu_stop(kudzu_run *run) {
    if (!run)
        return 0;
    kz_stopper_ask(&run->stopper);
    return run->stopper.heeded;
}
