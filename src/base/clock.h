#pragma once

#include <time.h>

/* Seconds from an arbitrary moment, on a clock that never goes back. */
static inline double kz_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
