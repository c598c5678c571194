/* Works through tasks side by side on one back end. Each hand of the team has a back end of its
 * own, and does one task at a time. */
#pragma once

#include "base/error.h"
#include "io/grid.h"
#include "kernels/backend.h"

typedef struct kz_team kz_team;

/* As many hands as fill the hardware on that grid, up to `most`, and as far as `bytes_each` fit in
 * its memory. A lone hand has `backend` itself. */
kz_team *kz_team_create(kz_backend *backend, const kz_grid *grid, size_t bytes_each, int most,
                        kz_error *error);

/* Release what the hands' back ends hold first. */
void kz_team_free(kz_team *team);

int kz_team_size(const kz_team *team);
kz_backend *kz_team_backend(const kz_team *team, int hand);

typedef bool kz_task(void *self, int hand, int task, kz_error *error);

/* Hand i takes task i, and the later tasks go in order to whoever is free. After a failure no more
 * are begun, and the error is that of the earliest task. All queued passes are done on return. */
bool kz_team_work(kz_team *team, int count, kz_task *task, void *self, kz_error *error);
