#include "cli/study.h"

static const kz_priors *priors_of(const kz_scenario *scenario) {
    return &scenario->calibrate.parameters;
}

static bool calibrate(const kz_cli *cli, kz_error *error) {
    if (kz_cli_has(cli, "replicates"))
        return kz_refuse(error, "a calibration has no replicates; use --set calibrate.runs=N");
    kz_study_command command = {"calibration", "-posterior.h5", priors_of,
                                .carry_out = kz_calibrate};
    return kz_cli_study(cli, &command, error);
}

const kz_command kz_calibrate_command = {
    .name = "calibrate",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Fit a scenario's numbers to its observations, and write their posterior.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_SCENARIO,
    .run = calibrate,
    .writes = KZ_FILE_RESULT,
    .on_every_rank = true,
};
