/* SIGINT, SIGTERM and SIGHUP all ask the command to save its work and stop. */
#pragma once

#include "kudzu.h"

/* Before the run has any work to lose, a signal ends the process as usual. Give it NULL before the
 * run is freed. */
void kz_stop_on_signals(kudzu_run *run);

/* The first that came, or 0. */
int kz_signal_caught(void);
