#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int caught;
static kudzu_run *_Atomic running;

static void stop(int number) {
    kudzu_run *run = running;
    if (run && !kudzu_stop(run)) {
        signal(number, SIG_DFL);
        raise(number);
    }
    atomic_compare_exchange_strong(&caught, &(int){0}, number);
    /* The same signal may have ended the reader of a pipe, and the work is yet to be saved. */
    signal(SIGPIPE, SIG_IGN);
}

void kz_stop_on_signals(kudzu_run *run) {
    running = run;
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup a run is meant to outlive its terminal. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

int kz_signal_caught(void) {
    return caught;
}
