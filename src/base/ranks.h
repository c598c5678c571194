/* The processes that share a command's work, or this one alone. Every rank must make the same calls
 * in the same order, from one thread. How they reach each other is up to the caller. */
#pragma once

#include "base/error.h"

typedef struct {
    int rank, size;
    int local_rank, local_size; /* among the ranks on this machine */
    int cores;                  /* its share of those that it may run on; 0 when alone */
    /* As in kudzu_ranks; unused when alone. */
    void *context;
    void (*broadcast)(void *context, void *bytes, size_t size, int from);
    void (*gather)(void *context, void *parts, size_t size);
    void (*sum)(void *context, void *values, size_t count, size_t value_size);
    bool agreed; /* every rank knows of a failure, or none is left waiting */
} kz_ranks;

#define KZ_ALONE ((kz_ranks){.size = 1})

enum { KZ_MAX_RANKS = 1 << 16 };

/* True if `ok` on every rank; else all get the error of the first that failed. */
bool kz_ranks_agree(kz_ranks *ranks, bool ok, kz_error *error);

/* Gives every rank the bytes of rank 0. */
void kz_ranks_broadcast(const kz_ranks *ranks, void *bytes, size_t size);

/* `parts` has `size` bytes for each rank, in order. Each fills its own, and gets the others. */
void kz_ranks_gather(const kz_ranks *ranks, void *parts, size_t size);

/* Gives rank 0 the sums over all ranks of unsigned integers of 4 or 8 bytes. */
void kz_ranks_sum(const kz_ranks *ranks, void *values, size_t count, size_t value_size);
