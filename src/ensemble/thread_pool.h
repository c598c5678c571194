/* Works through tasks side by side on one back end. Each worker of the thread pool has a back end
 * of its own, and does one task at a time. On a GPU many workers take turns on each thread, so a
 * task must hold no lock while it steps or reads a run. */
#pragma once

#include "base/error.h"
#include "kernels/backend.h"
#include "world/world.h"

typedef struct kz_thread_pool kz_thread_pool;

/* As many workers as fill the hardware in that world, up to `most`, and as far as `bytes_each` fit
 * in its memory. A lone worker has `backend` itself. */
kz_thread_pool *kz_thread_pool_create(kz_backend *backend, const kz_world *world, size_t bytes_each,
                                      int most, kz_error *error);

/* Release what the workers' back ends hold first. */
void kz_thread_pool_free(kz_thread_pool *pool);

int kz_thread_pool_size(const kz_thread_pool *pool);
kz_backend *kz_thread_pool_backend(const kz_thread_pool *pool, int worker);

typedef bool kz_task(void *self, int worker, int task, kz_error *error);

/* Worker i takes task i, and the later tasks go in order to whoever is free. After a failure no
 * more are begun, and the error is that of the earliest task. All queued passes are done on return.
 */
bool kz_thread_pool_work(kz_thread_pool *pool, int count, kz_task *task, void *self,
                         kz_error *error);
