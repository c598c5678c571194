/* The window, for the program. */
#pragma once

#include "kudzu.h"

/* Lets the run's commands show it: `view`, and `run` with --view. */
void kz_window_attach(kudzu_run *run);
