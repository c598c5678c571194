/* Shows a stored result. */
#pragma once

#include "result/reader.h"

typedef struct {
    const kz_result_map *map; /* NULL: abundance */
    int snapshot;
    bool paused;
} kz_replay_start;

/* Returns when the user closes the window, or `interrupted` gives anything but 0. */
bool kz_replay(kz_result *result, kz_replay_start start, int (*interrupted)(void), kz_error *error);

/* Saves what the window would show first. It needs no display. */
bool kz_replay_screenshot(kz_result *result, kz_replay_start start, const char *path,
                          kz_error *error);
