#include "api/commands/study.h"

static const kz_priors *priors_of(const kz_scenario *scenario) {
    return &scenario->calibrate.parameters;
}

static double runs_of(const kz_scenario *scenario) {
    return scenario->calibrate.runs;
}

static bool calibrate(const kz_call *call, kz_error *error) {
    if (kz_call_has(call, "replicates"))
        return kz_refuse(error, "a calibration has no replicates; use --set calibrate.runs=N");
    kz_study_command command = {"calibration", "-posterior.h5", priors_of, .run = kz_calibrate,
                                .runs_of = runs_of};
    return kz_call_study(call, &command, error);
}

static const kudzu_option_help options[] = {KZ_CHECKPOINT_OPTIONS, {0}};

const kz_command kz_calibrate_command = {
    .help = {"calibrate", "SCENARIO",
             "Fit a scenario's numbers to its observations, and write their posterior."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = calibrate,
    .writes = KZ_FILE_RESULT,
    .on_every_rank = true,
};
