/* The inside of kudzu.h's handles. */
#pragma once

#include "api/model.h"
#include "api/stopper.h"
#include "api/window_calls.h"
#include "base/json.h"
#include "base/ranks.h"

typedef struct {
    char *name;
    char *value; /* NULL if none was given */
} kz_given_option;

typedef struct {
    kz_given_option *items;
    int count;
} kz_given_options;

struct kudzu_run {
    kz_given_options settings; /* of kudzu_set */
    kz_given_options options;  /* of the next command */
    kz_backend_options backend;
    kz_ranks ranks;
    kz_inputs inputs;
    const kz_window_calls *window; /* NULL in any program but kudzu */

    kudzu_listener *listener;
    kudzu_progress_listener *progress_listener;
    kudzu_stop_check *stop_check;
    kudzu_printer *printer;
    void *listener_context, *progress_context, *stop_context, *printer_context;
    kz_stopper stopper;

    /* Of the latest call. */
    kz_error error;
    char *summary, *warnings;
    bool busy; /* it is under way, and this is a callback */

    kz_model *model;
    kz_run *engine; /* NULL until it is open */
    bool spoilt;    /* a step has failed since the last restart */
};

struct kudzu_result {
    kz_result *stored;
    json_t *names; /* of its arrays */
    json_t *texts; /* the attributes that were asked for */
};

void kz_given_options_free(kz_given_options *options);

kudzu_status kz_status_of(const kudzu_run *run, bool ok);

/* Each is false for a run of NULL, and otherwise leaves the reason in it. */
bool kz_is_closed(kudzu_run *run);
bool kz_is_given(kudzu_run *run, const void *argument, const char *name);

/* results.c. Takes over `stored`, which may be NULL after a failure. */
kudzu_result *kz_wrap_result(kz_result *stored, kz_error *error);
