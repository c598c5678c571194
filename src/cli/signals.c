#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>

/* Atomic, since the threads that run replicates read it too. */
static atomic_int caught;

static void catch_signal(int number) {
    caught = number;
}

void kz_cli_catch_signals(void) {
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int kz_cli_signal(void) {
    return caught;
}
