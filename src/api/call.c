#include "api/call.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

/* The caller's check may belong to an interpreter, which other threads must not enter. */
static bool is_stop_asked(void *context) {
    const kz_call *call = context;
    kudzu_run *run = call->run;
    if (!run->stopper.asked && run->stop_check && pthread_equal(pthread_self(), call->thread) &&
        run->stop_check(run->stop_context))
        kz_stopper_ask(&run->stopper);
    return run->stopper.asked;
}

static bool gather_options(kz_call *call, kz_error *error) {
    const kudzu_run *run = call->run;
    int settings = call->command->shared_options & KZ_OPTIONS_SCENARIO ? run->settings.count : 0;
    call->given =
        kz_allocate((size_t)settings + (size_t)run->options.count, sizeof *call->given, error);
    if (!call->given)
        return false;
    for (int i = 0; i < settings; i++)
        call->given[call->given_count++] = run->settings.items[i];
    for (int i = 0; i < run->options.count; i++)
        call->given[call->given_count++] = run->options.items[i];
    call->quiet = kz_call_has(call, "quiet");
    call->json = kz_call_has(call, "json");
    return true;
}

static bool check_operands(const kz_call *call, kz_error *error) {
    const kz_command *command = call->command;
    if (call->operand_count < command->min_operands)
        return kz_refuse(error, "too few arguments; usage: kudzu %s %s [FLAG...]",
                         command->help.name, command->help.operands);
    for (int i = 0; i < call->operand_count; i++)
        if (!call->operands || !call->operands[i])
            return kz_refuse(error, "argument %d of %s is NULL", i + 1, command->help.name);
    return call->operand_count <= command->max_operands ||
           kz_refuse(error, "\"%s\" is one argument too many; usage: kudzu %s %s [FLAG...]",
                     call->operands[command->max_operands], command->help.name,
                     command->help.operands);
}

bool kz_call_begin(kz_call *call, kudzu_run *run, const kz_command *command,
                   const char *const *operands, int operand_count) {
    *call = (kz_call){command,
                      operands,
                      operand_count,
                      .memory = run->inputs.memory,
                      .ranks = &run->ranks,
                      .notes = {.tell = kz_call_tell, .listener = call},
                      .stop = {is_stop_asked, call},
                      .record = &call->own_record,
                      .run = run,
                      .host = kz_host_save(),
                      .own_record.warnings = json_object(),
                      .thread = pthread_self()};
    run->busy = true;
    run->stopper.asked = run->stopper.heeded = false;
    run->ranks.agreed = false;
    free(run->summary);
    run->summary = NULL;
    kz_error *error = &run->error;
    call->out = open_memstream(&call->record->text, &call->record->text_length);
    return ((call->out && call->record->warnings) || kz_fail(error, "out of memory")) &&
           gather_options(call, error) && kz_call_check_options(call, error) &&
           check_operands(call, error) && kz_call_limit_threads(call, error);
}

void kz_call_advise(const kz_call *call) {
    kz_error *error = &call->run->error;
    if (!call->memory || !strstr(error->message, strerror(ENOENT)))
        return;
    for (const kz_memory_input *input = call->memory; input; input = input->next)
        kz_append(error->message, sizeof error->message, "%s%s",
                  input == call->memory ? ". The inputs in memory are " : ", ", input->name);
}

void kz_call_end(kz_call *call) {
    kudzu_run *run = call->run;
    free(run->warnings);
    run->warnings = kz_call_warning_lines(call, &(kz_error){0});
    json_decref(call->record->warnings);
    kz_result_close(call->record->result);
    if (call->out)
        fclose(call->out);
    free(call->record->text);
    free(call->given);
    kz_given_options_free(&run->options);
    kz_host_restore(&call->host);
    run->busy = false;
}

void kz_call_heed_stops(const kz_call *call) {
    call->run->stopper.heeded = true;
}

const kz_window_calls *kz_call_window(const kz_call *call, kz_error *error) {
    if (!call->run->window)
        kz_error_set(error, KZ_BAD_INPUT,
                     "the window belongs to the kudzu program; for a picture, export a .png or "
                     ".gif");
    return call->run->window;
}
