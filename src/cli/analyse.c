#include "cli/cli.h"
#include "study/reanalysis.h"

static bool read_analysis(const kz_cli *cli, kz_analysis *analysis, kz_error *error) {
    kz_numbers *levels = &analysis->levels;
    if (!kz_cli_integer(cli, "window", 1, KZ_MAX_WINDOW, &analysis->window, error) ||
        !kz_cli_numbers(cli, "levels", KZ_MAX_LEVELS, levels->values, &levels->count, error))
        return false;
    if (!analysis->window && !levels->count)
        return kz_refuse(error, "nothing to analyse: give --window W, --levels A,B,C or both");
    if (analysis->window && analysis->window % 2 == 0)
        return kz_refuse(error, "--window %d has no middle cell; use an odd size such as %d",
                         analysis->window, analysis->window + 1);
    for (size_t i = 1; i < levels->count; i++)
        if (levels->values[i] <= levels->values[i - 1])
            return kz_refuse(error, "--levels must rise, but %g follows %g", levels->values[i],
                             levels->values[i - 1]);
    return true;
}

static bool run_analyse(const kz_cli *cli, kz_error *error) {
    double levels[KZ_MAX_LEVELS];
    kz_analysis analysis = {.levels.values = levels};
    kz_backend_options options;
    if (!read_analysis(cli, &analysis, error) || !kz_cli_backend_options(cli, &options, error))
        return false;
    kz_file_stamp seen = kz_cli_stamp_output(cli, NULL);
    const char *path = kz_cli_output(cli, NULL, error);
    if (!path)
        return false;
    kz_result *result = kz_result_open(cli->operands[0], error);
    kz_backend *backend = result ? kz_cli_backend(cli, error) : NULL;
    bool ok =
        backend && kz_reanalyse(result, &analysis, backend, options.threads, path, seen, error);
    if (backend)
        backend->close(backend);
    kz_result_close(result);
    return ok && kz_cli_wrote(cli, path, error);
}

const kz_command kz_analyse_command = {
    .name = "analyse",
    .operands = "RESULT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Copy a result with new window statistics or levels.",
    .shared_flags = KZ_FLAGS_OUTPUT,
    .flags =
        (const kz_flag[]){
            {"window", "W", "mean and variance over W x W cells; W is odd"},
            {"levels", "A,B,C", "the index of the nearest of these rising abundances"},
            {0},
        },
    .run = run_analyse,
    .writes = KZ_FILE_RESULT,
};
