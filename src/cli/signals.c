#include "cli/cli.h"
#include "kernels/model/core/atomics.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* How long a step may go on after a signal, before it is interrupted. */
enum { GRACE_SECONDS = 1 };

/* Atomic, since the threads that run replicates read them too. */
static atomic_int caught;
static atomic_bool overdue;
static uint8_t *_Atomic interrupt;

static void catch_signal(int number) {
    if (!atomic_exchange(&caught, number))
        alarm(GRACE_SECONDS);
}

static void end_grace(int number) {
    (void)number;
    overdue = caught;
    uint8_t *flag = interrupt;
    if (flag && overdue)
        kz_raise(flag);
}

void kz_cli_catch_signals(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_grace, .sa_flags = SA_RESTART}, NULL);
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int kz_cli_signal(void) {
    return caught;
}

void kz_cli_interrupt_on_signal(const kz_backend *backend) {
    interrupt = backend ? backend->interrupt : NULL;
    if (backend && overdue)
        kz_raise(backend->interrupt);
}

bool kz_cli_was_signalled(void *unused) {
    (void)unused;
    return caught;
}
