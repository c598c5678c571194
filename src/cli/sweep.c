#include "cli/study.h"
#include "report/export_sweep.h"

static const kz_priors *priors_of(const kz_scenario *scenario) {
    return &scenario->sweep.parameters;
}

static bool sweep(const kz_cli *cli, kz_error *error) {
    kz_study_command command = {
        "sweep",
        "-sweep.h5",
        priors_of,
        kz_sweep,
        {{".csv", kz_export_sweep_runs}, {"-sensitivity.csv", kz_export_sweep_indices}}};
    return kz_cli_study(cli, &command, error);
}

const kz_command kz_sweep_command = {
    .name = "sweep",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Vary a scenario's numbers, and find how much each matters.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_SCENARIO,
    .run = sweep,
    .writes = KZ_FILE_RESULT,
    .on_every_rank = true,
};
