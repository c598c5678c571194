#include "base/path.h"
#include "cli/cli.h"
#include "io/temporary_file.h"
#include "viz/replay.h"

#include <limits.h>

static bool find_start(const kz_cli *cli, const kz_result *result, kz_replay_start *start,
                       kz_error *error) {
    const char *map = kz_cli_text(cli, "map");
    start->map = map ? kz_result_find_map(result, map, error) : NULL;
    if (map && !start->map)
        return false;
    start->paused = kz_cli_has(cli, "step") || kz_cli_has(cli, "screenshot");
    start->snapshot = start->paused ? result->snapshot_count - 1 : 0;
    if (!kz_cli_has(cli, "step"))
        return true;
    int step = 0;
    if (!kz_cli_integer(cli, "step", 0, INT_MAX, &step, error))
        return false;
    start->snapshot = kz_result_find_snapshot(result, step, error);
    return start->snapshot >= 0;
}

static bool save_screenshot(const kz_cli *cli, kz_result *result, kz_replay_start start,
                            kz_error *error) {
    const char *path = kz_cli_text(cli, "screenshot");
    if (!kz_has_extension(path, ".png"))
        return kz_refuse(error, "--screenshot is \"%s\", but must name a .png file", path);
    kz_temporary_file temporary = {0};
    bool ok = kz_cli_begin_temporary(cli, &temporary, path, error) &&
              kz_replay_screenshot(result, start, temporary.path, error) &&
              kz_temporary_file_commit(&temporary, error);
    kz_temporary_file_free(&temporary);
    return ok;
}

static bool view(const kz_cli *cli, kz_error *error) {
    kz_result *result = kz_result_open(cli->operands[0], error);
    kz_replay_start start;
    bool ok = result && find_start(cli, result, &start, error);
    if (ok && kz_cli_has(cli, "screenshot")) {
        ok = save_screenshot(cli, result, start, error);
    } else if (ok) {
        kz_cli_catch_signals();
        ok = kz_replay(result, start, kz_cli_signal, error);
    }
    kz_result_close(result);
    if (!ok || !cli->json)
        return ok;
    const char *screenshot = kz_cli_text(cli, "screenshot");
    return screenshot ? kz_cli_wrote(cli, screenshot, error)
                      : kz_cli_print_json(json_object(), error);
}

static const kz_flag flags[] = {
    {"step", "N", "start paused at this step (a screenshot: the last)"},
    {"map", "NAME", "the map to show first (abundance, or an ensemble's probability)"},
    {"screenshot", "FILE", "save the window as a .png and exit; needs no display"},
    {"overwrite", NULL, "replace the screenshot if it exists"},
    {0},
};

const kz_command kz_view_command = {
    .name = "view",
    .operands = "RESULT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Replay a result in a window.",
    .flags = flags,
    .run = view,
};
