#include "study/report.h"
#include "cli/cli.h"

#include <limits.h>

static bool run_report(const kz_cli *cli, kz_error *error) {
    if (cli->operand_count > KZ_MAX_REPORTED)
        return kz_refuse(error, "a report shows at most %d results, not %d", KZ_MAX_REPORTED,
                         cli->operand_count);
    const char *path = kz_cli_output(cli, NULL, error);
    kz_result *results[KZ_MAX_REPORTED] = {0};
    bool ok = path;
    for (int i = 0; ok && i < cli->operand_count; i++) {
        results[i] = kz_result_open(cli->operands[i], error);
        ok = results[i];
    }
    ok = ok && kz_report(results, cli->operand_count, path, error);
    for (int i = 0; i < cli->operand_count; i++)
        kz_result_close(results[i]);
    return ok && kz_cli_wrote(cli, path, error);
}

const kz_command kz_report_command = {
    .name = "report",
    .operands = "RESULT...",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .summary = "Write one web page with maps, plots and spread rates.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_JSON,
    .run = run_report,
};
