/* When the clock calls for the next checkpoint. */
#pragma once

#include "base/clock.h"

#include <math.h>
#include <stdbool.h>

enum { KZ_DEFAULT_CHECKPOINT_SECONDS = 120 };

typedef struct {
    double interval; /* in seconds; 0 for never */
    double due_at;
} kz_checkpoint_timer;

static inline kz_checkpoint_timer kz_checkpoint_timer_start(double interval) {
    return (kz_checkpoint_timer){interval, interval > 0 ? kz_seconds() + interval : INFINITY};
}

static inline bool kz_checkpoint_timer_is_due(const kz_checkpoint_timer *timer) {
    return timer->interval > 0 && kz_seconds() >= timer->due_at;
}

/* After a save that began at `start`. Saving gets at most a twentieth of the time. */
static inline void kz_checkpoint_timer_restart(kz_checkpoint_timer *timer, double start) {
    double now = kz_seconds();
    if (timer->interval > 0)
        timer->due_at = now + fmax(timer->interval, 19 * (now - start));
}
