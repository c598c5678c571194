/* What the library asks of a window. Only the program has one, so that libkudzu needs no SDL. */
#pragma once

#include "base/stop.h"
#include "ensemble/observer.h"
#include "report/overlay/overlay.h"
#include "result/reader.h"

typedef struct kz_live kz_live;

typedef struct {
    bool paused;  /* wait at step 0 */
    kz_stop stop; /* ends a pause or a hold */
} kz_live_options;

typedef struct {
    bool closed;  /* by the user, which stopped the simulation */
    bool painted; /* new strokes stopped it */
    /* Over the simulation: frames put on the screen, and those of them with a new map. */
    double frames_per_second, maps_per_second;
} kz_live_outcome;

typedef struct {
    const kz_result_map *map; /* NULL: abundance */
    int snapshot;
    bool paused;
    const kz_overlay_options *overlay;
} kz_replay_start;

/* viz/live.h and viz/replay.h describe each. */
typedef struct {
    kz_live *(*open)(const kz_scenario *, const kz_world *, kz_backend *, kz_run *, kz_live_options,
                     kz_error *);
    kz_observer (*observer)(kz_live *);
    kz_scenario *(*painted)(const kz_live *, kz_error *);
    void (*follow)(kz_live *, kz_run *);
    kz_live_outcome (*outcome)(const kz_live *);
    bool (*hold)(kz_live *, kz_error *);
    bool (*close)(kz_live *, kz_error *);
    bool (*replay)(kz_result *, kz_replay_start, kz_stop, kz_error *);
    bool (*screenshot)(kz_result *, kz_replay_start, const char *path, kz_error *);
} kz_window_calls;
