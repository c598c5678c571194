/* Each hand is a thread with a branch of the back end. */
#include "study/team.h"

#include "engine/store.h"
#include "kernels/model/tiles.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A CPU branch has one core. On a grid above this, all cores on one run beat a few runs at once. */
enum { SHAREABLE_CELLS = 1 << 18 };

typedef struct {
    kz_task *task;
    void *self;
    int count;
    atomic_int next;
    atomic_bool failed;
} queue;

typedef struct {
    kz_backend *backend;
    pthread_t thread;
    queue *queue;
    int index, task;
    bool failed;
    kz_error error;
} helper;

struct kz_team {
    int size;
    helper hands[];
};

static int size_for(kz_backend *backend, const kz_grid *grid, size_t bytes_each, int most) {
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, false);
    int useful = backend->useful_branches(backend, &shape);
    double fitting = (double)backend->bytes_free(backend) / 4 / (double)bytes_each;
    int size = (int)fmax(1, fmin(fitting, fmin(useful, most)));
    bool wasteful = backend->kind == KZ_BACKEND_CPU && 2 * size < useful &&
                    kz_grid_cells(grid) > SHAREABLE_CELLS;
    return wasteful ? 1 : size;
}

kz_team *kz_team_create(kz_backend *backend, const kz_grid *grid, size_t bytes_each, int most,
                        kz_error *error) {
    int size = most > 1 ? size_for(backend, grid, bytes_each, most) : 1;
    kz_team *team = kz_allocate(1, sizeof *team + (size_t)size * sizeof(helper), error);
    if (!team)
        return NULL;
    team->size = size;
    for (int i = 0; i < size; i++) {
        team->hands[i].index = i;
        team->hands[i].backend = size > 1 ? backend->branch(backend) : backend;
        if (size > 1 && !team->hands[i].backend) {
            kz_error_set(error, KZ_FAILED, "cannot set up %d runs side by side: %s", size,
                         backend->failure[0] ? backend->failure : "out of memory");
            kz_team_free(team);
            return NULL;
        }
    }
    return team;
}

void kz_team_free(kz_team *team) {
    for (int i = 0; team && team->size > 1 && i < team->size && team->hands[i].backend; i++)
        team->hands[i].backend->close(team->hands[i].backend);
    free(team);
}

int kz_team_size(const kz_team *team) {
    return team->size;
}

kz_backend *kz_team_backend(const kz_team *team, int hand) {
    return team->hands[hand].backend;
}

static void work(helper *self) {
    queue *shared = self->queue;
    bool ok = true;
    for (int task = self->index; ok && task < shared->count;
         task = shared->failed ? shared->count : shared->next++) {
        self->task = task;
        ok = shared->task(shared->self, self->index, task, &self->error);
    }
    self->backend->finish(self->backend);
    self->failed = !ok || !kz_backend_is_sound(self->backend, &self->error);
    if (self->failed)
        shared->failed = true;
}

static void *work_apart(void *self) {
    omp_set_num_threads(1);
    work(self);
    return NULL;
}

bool kz_team_work(kz_team *team, int count, kz_task *task, void *self, kz_error *error) {
    int wanted = count < team->size ? count : team->size;
    queue shared = {task, self, count, wanted, false};
    int started = 0;
    for (; started < wanted; started++) {
        helper *next = &team->hands[started];
        next->queue = &shared;
        if (team->size == 1) {
            work(next);
        } else if (pthread_create(&next->thread, NULL, work_apart, next) != 0) {
            shared.failed = true;
            kz_error_set(error, KZ_FAILED, "cannot start %d threads for runs side by side", wanted);
            break;
        }
    }
    int earliest = count;
    for (int i = 0; i < started; i++) {
        helper *each = &team->hands[i];
        if (team->size > 1)
            pthread_join(each->thread, NULL);
        each->queue = NULL;
        if (each->failed && each->task < earliest) {
            earliest = each->task;
            *error = each->error;
        }
    }
    return !shared.failed;
}
