/* What a call tells its caller: messages, progress, text and the summary. */
#include "api/call.h"

#include "base/clock.h"
#include "report/summary/headline.h"
#include "result/warnings.h"

#include <stdlib.h>

static const double progress_seconds = 0.1;

/* False if it was given before. */
static bool keep_warning(const kz_call *call, const char *message) {
    char line[sizeof(kz_error)];
    snprintf(line, sizeof line, "%s", message);
    for (char *end = line; (end = strchr(end, '\n'));)
        *end = ' ';
    json_t *text = kz_json_text(line);
    bool fresh = !json_object_get(call->record->warnings, json_string_value(text));
    json_object_set_new(call->record->warnings, json_string_value(text), text);
    return fresh;
}

void kz_call_tell(void *call, kz_severity severity, const char *message) {
    const kz_call *self = call;
    const kudzu_run *run = self->run;
    if (self->ranks->rank == 0 &&
        (severity == KZ_WARNING ? keep_warning(self, message) : !self->quiet) && run->listener)
        run->listener(run->listener_context, severity == KZ_WARNING, message);
}

char *kz_call_warning_lines(const kz_call *call, kz_error *error) {
    json_t *given = call->record->warnings;
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    for (void *at = json_object_iter(given); lines && at; at = json_object_iter_next(given, at))
        fprintf(lines, "%s\n", json_object_iter_key(at));
    if (lines && fclose(lines) == 0)
        return text;
    free(text);
    kz_error_set(error, KZ_FAILED, "out of memory");
    return NULL;
}

static void warn_if_stopped(const kz_call *call, const kz_result *result) {
    if (!result || !result->stopped_early)
        return;
    kz_result_warn_if_stopped(result, &call->notes);
    call->record->read_stopped_result = true;
}

void kz_call_warn_of_stopped_results(const kz_call *call) {
    const char *path;
    for (int next = 0; (path = kz_call_next_input(call, &next));) {
        kz_result *result = kz_result_open_if_any(path);
        warn_if_stopped(call, result);
        kz_result_close(result);
    }
    for (int i = 0; i < call->operand_count; i++)
        warn_if_stopped(call, kz_memory_find_result(call->memory, call->operands[i]));
    for (int i = 0; i < call->given_count; i++)
        warn_if_stopped(call, kz_memory_find_result(call->memory, call->given[i].value));
}

void kz_call_progress(const kz_call *call, kudzu_progress progress) {
    const kudzu_run *run = call->run;
    kz_call_record *record = call->record;
    if (!run->progress_listener || call->quiet || call->ranks->rank > 0)
        return;
    double now = kz_seconds();
    bool starts = progress.share < record->progress_told;
    bool ends = progress.share == 1 && record->progress_told < 1;
    if (!starts && !ends && now - record->progress_told_at < progress_seconds)
        return;
    record->progress_told_at = now;
    record->progress_told = progress.share;
    run->progress_listener(run->progress_context, &progress);
}

void kz_call_count_runs(void *call, int done, int runs) {
    kz_call_progress(call, (kudzu_progress){runs ? (double)done / runs : 1, "run", done, runs});
}

static void print(const kz_call *call, const char *text) {
    if (call->run->printer && *text)
        call->run->printer(call->run->printer_context, text);
}

void kz_call_print(const kz_call *call) {
    kz_call_record *record = call->record;
    if (call->json || fflush(call->out) != 0)
        return;
    print(call, record->text + record->text_printed);
    record->text_printed = record->text_length;
}

/* Takes the object over, and gives it back with the warnings first, if there are any. */
static json_t *add_warnings(const kz_call *call, json_t *object) {
    json_t *given = call->record->warnings;
    const json_t *own = json_object_get(object, "warnings");
    if (!object || (!own && !json_object_size(given)))
        return object;
    for (size_t i = 0; i < json_array_size(own); i++)
        keep_warning(call, json_string_value(json_array_get(own, i)));
    json_t *all = json_array();
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
        json_array_append(all, json_object_iter_value(at));
    json_t *whole = json_pack("{so}", "warnings", all);
    json_object_update_missing(whole, object);
    if (call->record->read_stopped_result && !json_object_get(whole, "stopped_early"))
        json_object_set_new(whole, "stopped_early", json_true());
    json_decref(object);
    return whole;
}

bool kz_call_keep_summary(const kz_call *call, json_t *object, kz_error *error) {
    kudzu_run *run = call->run;
    object = add_warnings(call, object);
    /* Into memory of our own, since a host may have given Jansson another allocator. */
    size_t length = json_dumpb(object, NULL, 0, JSON_INDENT(2));
    free(run->summary);
    run->summary = length ? calloc(length + 2, 1) : NULL;
    if (run->summary)
        run->summary[json_dumpb(object, run->summary, length, JSON_INDENT(2))] = '\n';
    json_decref(object);
    return run->summary || kz_fail(error, "out of memory");
}

bool kz_call_summarise(const kz_call *call, json_t *object, kz_error *error) {
    if (!kz_call_keep_summary(call, object, error))
        return false;
    if (call->json)
        print(call, call->run->summary);
    kz_call_print(call);
    return true;
}

bool kz_call_wrote(const kz_call *call, const char *path, kz_error *error) {
    if (path && !call->json)
        kz_note(&call->notes, KZ_NOTE, "wrote %s", path);
    return kz_call_summarise(call, json_pack("{so}", "file", kz_json_text(path)), error);
}

bool kz_call_conclude(const kz_call *call, kz_result *result, double seconds, json_t *more,
                      kz_error *error) {
    call->record->result = result;
    json_t *headline = result ? kz_headline(result, error) : NULL;
    if (headline) {
        call->record->stopped = result->stopped_early;
        kz_result_warn_if_stopped(result, &call->notes);
        json_object_update(headline, more);
        kz_headline_print(call->out, result, headline);
        fprintf(call->out, "took        %.2f s\n", seconds);
        json_object_set_new(headline, "seconds", json_real(seconds));
    }
    json_decref(more);
    return headline && kz_call_summarise(call, headline, error);
}
