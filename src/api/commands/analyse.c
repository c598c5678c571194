#include "api/backend_choice.h"
#include "study/reanalysis.h"

static bool read_analysis(const kz_call *call, kz_analysis *analysis, kz_error *error) {
    kz_numbers *levels = &analysis->levels;
    if (!kz_call_integer(call, "window", 1, KZ_MAX_WINDOW, &analysis->window, error) ||
        !kz_call_numbers(call, "levels", KZ_MAX_LEVELS, levels->values, &levels->count, error))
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

static kz_backend *open_backend(const kz_call *call, const kz_result *result,
                                const kz_analysis *analysis, kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, false);
    /* Levels alone cost less than moving the maps to a GPU. */
    kz_workload work = kz_workload_of_windows(grid, analysis->window ? result->snapshot_count : 0);
    size_t counts = kz_padded_cells(&shape) * sizeof(uint32_t);
    return kz_call_backend(call, &work, counts + kz_analyser_bytes(analysis, &shape, true), error);
}

static bool run_analyse(const kz_call *call, kz_error *error) {
    double levels[KZ_MAX_LEVELS];
    kz_analysis analysis = {.levels.values = levels};
    kz_backend_options options;
    if (!read_analysis(call, &analysis, error) || !kz_call_backend_options(call, &options, error))
        return false;
    kz_file_stamp seen = kz_call_stamp_output(call, NULL);
    const char *path = call->in_memory ? NULL : kz_call_output(call, NULL, error);
    if (!path && !call->in_memory)
        return false;
    kz_result *result = kz_result_open_among(call->memory, call->operands[0], error);
    kz_backend *backend = result ? open_backend(call, result, &analysis, error) : NULL;
    if (backend)
        call->record->result =
            kz_reanalyse(result, &analysis, backend, options.threads, path, seen, error);
    if (backend)
        backend->close(backend);
    kz_result_close(result);
    return call->record->result && kz_call_wrote(call, path, error);
}

const kz_command kz_analyse_command = {
    .help = {"analyse", "RESULT", "Copy a result with new window statistics or levels."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT,
    .options =
        (const kudzu_option_help[]){
            {"window", "W", "mean and variance over W x W cells; W is odd"},
            {"levels", "A,B,C", "the index of the nearest of these rising abundances"},
            {0},
        },
    .run = run_analyse,
    .writes = KZ_FILE_RESULT,
};
