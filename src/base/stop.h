/* How long work learns that its caller wants it to stop. */
#pragma once

#include <stdbool.h>

/* `asked` may be NULL. Any thread may call it, and once true it stays so. */
typedef struct {
    bool (*asked)(void *context);
    void *context;
} kz_stop;

static inline bool kz_stop_is_asked(kz_stop stop) {
    return stop.asked && stop.asked(stop.context);
}
