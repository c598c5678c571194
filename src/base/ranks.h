/* The processes that mpirun started, or this one alone. Every rank must make the same calls in the
 * same order, from its main thread. A broken connection ends the job. */
#pragma once

#include "base/error.h"

typedef struct {
    int rank, size;
    int local_rank; /* among the ranks on this machine */
    int cores;      /* its share of those that it may run on; 0 when alone */
    bool joined;    /* whether MPI was started */
    bool agreed;    /* every rank knows of a failure, or none is left waiting */
} kz_ranks;

#define KZ_ALONE ((kz_ranks){.size = 1})

/* Starts MPI if a launcher started this process among others, and refuses if it cannot join them.
 * `ranks` is usable also after a failure. */
bool kz_ranks_join(kz_ranks *ranks, kz_error *error);

/* A failure that was not agreed ends every rank with that status. */
void kz_ranks_leave(kz_ranks *ranks, kz_status status);

/* True if `ok` on every rank; else all get the error of the first that failed. */
bool kz_ranks_agree(kz_ranks *ranks, bool ok, kz_error *error);

/* Gives every rank the bytes of rank 0. */
void kz_ranks_broadcast(const kz_ranks *ranks, void *bytes, size_t size);

/* `parts` has `size` bytes for each rank, in order. Each fills its own, and gets the others. */
void kz_ranks_gather(const kz_ranks *ranks, void *parts, size_t size);

/* Gives rank 0 the sums over all ranks of unsigned integers of 4 or 8 bytes. */
void kz_ranks_sum(const kz_ranks *ranks, void *values, size_t count, size_t value_size);
