#include "viz/window.h"

#include "api/handle.h"
#include "viz/live.h"
#include "viz/replay.h"

void kz_window_attach(kudzu_run *run) {
    static const kz_window_calls calls = {.open = kz_live_open,
                                          .observer = kz_live_observer,
                                          .painted = kz_live_painted,
                                          .follow = kz_live_follow,
                                          .outcome = kz_live_result,
                                          .hold = kz_live_hold,
                                          .close = kz_live_close,
                                          .replay = kz_replay,
                                          .screenshot = kz_replay_screenshot};
    run->window = &calls;
}
