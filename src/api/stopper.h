/* A request to stop. A step that goes on for long after it is interrupted. */
#pragma once

#include "kernels/backend.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

typedef struct {
    atomic_bool asked;
    atomic_bool heeded; /* there is work to save, or a file in the making */
    atomic_bool watching;
    uint8_t *interrupt;
    sem_t wake;
    pthread_t timer;
} kz_stopper;

/* From a zeroed one, which must stay where it is. */
void kz_stopper_init(kz_stopper *stopper);
void kz_stopper_free(kz_stopper *stopper);

/* Safe in a signal handler. */
void kz_stopper_ask(kz_stopper *stopper);

/* Between these, the back end is interrupted a second after a request. */
void kz_stopper_watch(kz_stopper *stopper, const kz_backend *backend);
void kz_stopper_unwatch(kz_stopper *stopper);
