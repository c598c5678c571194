#include "api/stopper.h"

#include "kernels/model/core/atomics.h"

#include <errno.h>
#include <time.h>

enum { GRACE_SECONDS = 1 };

void kz_stopper_init(kz_stopper *stopper) {
    sem_init(&stopper->wake, 0, 0);
}

void kz_stopper_free(kz_stopper *stopper) {
    sem_destroy(&stopper->wake);
}

void kz_stopper_ask(kz_stopper *stopper) {
    if (!atomic_exchange(&stopper->asked, true))
        sem_post(&stopper->wake);
}

static void *interrupt_after_grace(void *argument) {
    kz_stopper *stopper = argument;
    while (stopper->watching && !stopper->asked)
        sem_wait(&stopper->wake);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += GRACE_SECONDS;
    while (stopper->watching)
        if (sem_timedwait(&stopper->wake, &deadline) != 0 && errno == ETIMEDOUT) {
            kz_set_flag(stopper->interrupt);
            break;
        }
    return NULL;
}

/* Without the thread, a stop still comes at the end of the step. */
void kz_stopper_watch(kz_stopper *stopper, const kz_backend *backend) {
    stopper->heeded = stopper->watching = true;
    stopper->interrupt = backend->interrupt;
    if (pthread_create(&stopper->timer, NULL, interrupt_after_grace, stopper) != 0)
        stopper->watching = false;
}

void kz_stopper_unwatch(kz_stopper *stopper) {
    if (!atomic_exchange(&stopper->watching, false))
        return;
    sem_post(&stopper->wake);
    pthread_join(stopper->timer, NULL);
}
