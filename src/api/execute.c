/* The table of commands, and the way from kudzu.h to each. */
#include "api/call.h"
#include "base/text.h"

extern const kz_command kz_init_command;
extern const kz_command kz_forecast_command;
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
extern const kz_command kz_design_command;
extern const kz_command kz_bench_command;

// clang-format off
static const kz_command *const commands[] = {
    &kz_forecast_command,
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
    &kz_design_command,
    &kz_bench_command,
};
// clang-format on

enum { COMMANDS = sizeof commands / sizeof(const kz_command *) };

static const kz_command *find_command(const char *name) {
    for (int i = 0; i < COMMANDS; i++)
        if (strcmp(commands[i]->help.name, name) == 0)
            return commands[i];
    return NULL;
}

const kudzu_command_help *kudzu_describe_command(int index) {
    return index >= 0 && index < COMMANDS ? &commands[index]->help : NULL;
}

const kudzu_option_help *kudzu_describe_option(const char *command, int index) {
    static const kz_command any = {0};
    const kz_command *found = command ? find_command(command) : &any;
    return found ? kz_command_option(found, index) : NULL;
}

static bool carry_out(kz_call *call, kudzu_result **result, kz_error *error) {
    bool leading = call->ranks->rank == 0;
    call->in_memory = result && !kz_call_has(call, "output");
    if (leading)
        kz_call_warn_of_stopped_results(call);
    bool ok = (!leading && !call->command->on_every_rank) || call->command->run(call, error);
    call->ranks->agreed = call->ranks->agreed || !call->command->on_every_rank;
    kz_result *made = call->record->result;
    if (!ok || !result || !made)
        return ok;
    call->record->result = NULL;
    return (*result = kz_wrap_result(made, error));
}

static kudzu_status conclude(const kz_call *call, bool ok) {
    kudzu_run *run = call->run;
    kudzu_status status = kz_status_of(run, ok);
    if (!ok)
        kz_call_advise(call);
    if (ok && call->record->stopped) {
        status = KUDZU_STOPPED;
        kz_error_set(&run->error, KZ_FAILED,
                     run->summary ? "stopped early" : "stopped before there was anything to write");
    }
    if (!ok || (status == KUDZU_STOPPED && !run->summary))
        kz_call_keep_summary(
            call,
            json_pack("{so si}", "error", kz_json_text(run->error.message), "status", (int)status),
            &(kz_error){0});
    return status;
}

static bool refuse_command(const char *name, kz_error *error) {
    kz_suggestion suggestion = {.typed = name};
    for (int i = 0; i < COMMANDS; i++)
        kz_suggestion_offer(&suggestion, commands[i]->help.name);
    return kz_refuse(error, "\"%s\" is not a command; %s", name, kz_suggestion_advice(&suggestion));
}

kudzu_status kudzu_execute(kudzu_run *run, const char *command, const char *const *operands,
                           int operand_count, kudzu_result **result) {
    static const kz_command unknown = {.help = {"", "", ""}};
    if (result)
        *result = NULL;
    if (!kz_is_closed(run) || !kz_is_given(run, command, "command"))
        return kz_status_of(run, false);
    const kz_command *found = find_command(command);
    kz_error *error = &run->error;
    kz_call call;
    bool ok = kz_call_begin(&call, run, found ? found : &unknown, operands, operand_count);
    if (!found)
        ok = refuse_command(command, error);
    ok = kz_ranks_agree(&run->ranks, ok, error) && carry_out(&call, result, error);
    kudzu_status status = conclude(&call, ok);
    kz_call_end(&call);
    return status;
}

kudzu_status kudzu_simulate(kudzu_run *run, const char *scenario, kudzu_result **result) {
    return kudzu_execute(run, "run", &scenario, 1, result);
}

kudzu_status kudzu_calibrate(kudzu_run *run, const char *scenario, kudzu_result **result) {
    return kudzu_execute(run, "calibrate", &scenario, 1, result);
}

kudzu_status kudzu_sweep(kudzu_run *run, const char *scenario, kudzu_result **result) {
    return kudzu_execute(run, "sweep", &scenario, 1, result);
}

kudzu_status kudzu_optimise(kudzu_run *run, const char *scenario, kudzu_result **result) {
    return kudzu_execute(run, "optimise", &scenario, 1, result);
}

kudzu_status kudzu_design(kudzu_run *run, const char *scenario, kudzu_result **result) {
    return kudzu_execute(run, "design", &scenario, 1, result);
}
