/* The processes that a launcher started, joined through MPI. */
#pragma once

#include "base/ranks.h"

/* Starts MPI if a launcher started this process among others, and refuses if it cannot join them.
 * `ranks` is usable also after a failure. A broken connection ends the job. */
bool kz_mpi_join(kz_ranks *ranks, kz_error *error);

/* A failure that was not agreed ends every rank with that status. */
void kz_mpi_leave(kz_ranks *ranks, int status);
