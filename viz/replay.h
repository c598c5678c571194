/* Shows a stored result. */
#pragma once

#include "api/window_calls.h"

/* Returns when the user closes the window, or a stop is asked. */
bool kz_replay(kz_result *result, kz_replay_start start, kz_stop stop, kz_error *error);

/* Saves what the window would show first. It needs no display. */
bool kz_replay_screenshot(kz_result *result, kz_replay_start start, const char *path,
                          kz_error *error);
