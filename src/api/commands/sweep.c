#include "api/commands/study.h"
#include "report/csv/export_sweep.h"

static const kz_priors *priors_of(const kz_scenario *scenario) {
    return &scenario->sweep.parameters;
}

static double runs_of(const kz_scenario *scenario) {
    return (double)scenario->sweep.points * scenario->replicates;
}

static bool sweep(const kz_call *call, kz_error *error) {
    kz_study_command command = {
        "sweep",
        "-sweep.h5",
        priors_of,
        kz_sweep,
        {{".csv", kz_export_sweep_runs}, {"-sensitivity.csv", kz_export_sweep_indices}},
        kz_sweep_replicates,
        runs_of};
    return kz_call_study(call, &command, error);
}

static const kudzu_option_help options[] = {KZ_CHECKPOINT_OPTIONS, KZ_POSTERIOR_OPTION, {0}};

const kz_command kz_sweep_command = {
    .help = {"sweep", "SCENARIO", "Vary a scenario's numbers, and find how much each matters."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = sweep,
    .writes = KZ_FILE_RESULT,
    .on_every_rank = true,
};
