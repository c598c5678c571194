#include "api/commands/overlay_options.h"
#include "base/path.h"
#include "io/temporary_file.h"
#include <limits.h>

static bool find_start(const kz_call *call, const kz_result *result, kz_replay_start *start,
                       kz_error *error) {
    const char *map = kz_call_text(call, "map");
    start->map = map ? kz_result_find_map(result, map, error) : NULL;
    if (map && !start->map)
        return false;
    start->paused = kz_call_has(call, "step") || kz_call_has(call, "screenshot");
    start->snapshot = start->paused ? result->snapshot_count - 1 : 0;
    if (!kz_call_has(call, "step"))
        return true;
    int step = 0;
    if (!kz_call_integer(call, "step", 0, INT_MAX, &step, error))
        return false;
    start->snapshot = kz_result_find_snapshot(result, step, error);
    return start->snapshot >= 0;
}

static bool save_screenshot(const kz_call *call, kz_result *result, kz_replay_start start,
                            kz_error *error) {
    const char *path = kz_call_text(call, "screenshot");
    if (!kz_has_extension(path, ".png"))
        return kz_refuse(error, "--screenshot is \"%s\", but must name a .png file", path);
    kz_temporary_file temporary = {0};
    bool ok = kz_call_begin_temporary(call, &temporary, path, error) &&
              call->run->window->screenshot(result, start, temporary.path, error) &&
              kz_temporary_file_commit(&temporary, error);
    kz_temporary_file_free(&temporary);
    return ok;
}

static bool view(const kz_call *call, kz_error *error) {
    kz_result *result = kz_call_window(call, error)
                            ? kz_result_open_among(call->memory, call->operands[0], error)
                            : NULL;
    kz_overlay_request overlay = {0};
    kz_replay_start start = {.overlay = &overlay.options};
    bool ok = result && kz_overlay_request_read(&overlay, call, error) &&
              find_start(call, result, &start, error);
    if (ok && kz_call_has(call, "screenshot")) {
        ok = save_screenshot(call, result, start, error);
    } else if (ok) {
        kz_call_heed_stops(call);
        ok = call->run->window->replay(result, start, call->stop, error);
    }
    kz_overlay_request_free(&overlay);
    kz_result_close(result);
    const char *screenshot = kz_call_text(call, "screenshot");
    return ok && kz_call_summarise(call,
                                   screenshot ? json_pack("{so}", "file", kz_json_text(screenshot))
                                              : json_object(),
                                   error);
}

static const kudzu_option_help options[] = {
    {"step", "N", "start paused at this step (a screenshot: the last)"},
    {"map", "NAME", "the map to show first (abundance, or an ensemble's probability)"},
    {"screenshot", "FILE", "save the window as a .png and exit; needs no display"},
    {"overwrite", NULL, "replace the screenshot if it exists"},
    {0},
};

const kz_command kz_view_command = {
    .help = {"view", "RESULT", "Replay a result in a window."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OVERLAY | KZ_OPTIONS_RECORDS,
    .options = options,
    .run = view,
};
