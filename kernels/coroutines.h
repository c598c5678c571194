/* Lets many runs take turns on one thread, so that those that wait for a GPU wait together. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kz_coroutines kz_coroutines;

/* Stacks for up to `most` of them. NULL if there is no memory. */
kz_coroutines *kz_coroutines_create(int most);
void kz_coroutines_free(kz_coroutines *coroutines);

/* Calls `body` for each index below `count`, on this thread, and returns when all have. */
void kz_coroutines_run(kz_coroutines *coroutines, int count, void (*body)(void *self, int index),
                       void *self);

/* Returns after each of the thread's other coroutines has had a turn. Hold no lock across it. */
void kz_yield(void);

/* While this is off, kz_yield returns at once. */
void kz_allow_yield(bool allowed);

/* How many on this thread have not returned; 1 outside any. */
int kz_coroutines_unfinished(void);

#ifdef __cplusplus
}
#endif
