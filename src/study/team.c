/* Each hand is a thread with a branch of the back end. */
#include "study/team.h"

#include "engine/store.h"
#include "kernels/model/tiles.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A CPU branch has one core. On a grid above this, all cores on one run beat a few runs at once. */
enum { SHAREABLE_CELLS = 1 << 18 };

typedef struct {
    kz_task *task;
    void *self;
    int count, hands;
    atomic_int next, working;
    atomic_bool failed;
} queue;

typedef struct {
    kz_team *team;
    kz_backend *backend;
    pthread_t thread;
    sem_t bell;
    int index, task;
    bool failed;
    kz_error error;
} worker;

struct kz_team {
    int size, threads;
    queue *queue; /* NULL sends the hands home */
    sem_t done;
    worker hands[];
};

static void work(worker *self) {
    queue *shared = self->team->queue;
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

static void wait_for(sem_t *bell) {
    while (sem_wait(bell) != 0)
        continue;
}

/* Starting hundreds of threads takes longer than a batch of small runs, so they stay. Each that is
 * called wakes two more. */
static void *attend(void *argument) {
    worker *self = argument;
    kz_team *team = self->team;
    omp_set_num_threads(1);
    for (wait_for(&self->bell); team->queue; wait_for(&self->bell)) {
        for (int next = 2 * self->index + 1; next <= 2 * self->index + 2; next++)
            if (next < team->queue->hands)
                sem_post(&team->hands[next].bell);
        work(self);
        if (--team->queue->working == 0)
            sem_post(&team->done);
    }
    return NULL;
}

static bool hire(kz_team *team, worker *hand, kz_backend *backend) {
    hand->backend = backend;
    if (team->size == 1)
        return true;
    if (!(hand->backend = backend->branch(backend)))
        return false;
    sem_init(&hand->bell, 0, 0);
    bool started = pthread_create(&hand->thread, NULL, attend, hand) == 0;
    team->threads += started;
    return started;
}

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
    kz_team *team = kz_allocate(1, sizeof *team + (size_t)size * sizeof(worker), error);
    if (!team)
        return NULL;
    team->size = size;
    sem_init(&team->done, 0, 0);
    for (int i = 0; i < size; i++) {
        team->hands[i] = (worker){team, .index = i};
        if (!hire(team, &team->hands[i], backend)) {
            kz_error_set(error, KZ_FAILED, "cannot set up %d runs side by side: %s", size,
                         backend->failure[0] ? backend->failure : "out of memory or threads");
            kz_team_free(team);
            return NULL;
        }
    }
    return team;
}

void kz_team_free(kz_team *team) {
    if (!team)
        return;
    for (int i = 0; i < team->threads; i++)
        sem_post(&team->hands[i].bell);
    for (int i = 0; i < team->threads; i++) {
        pthread_join(team->hands[i].thread, NULL);
        sem_destroy(&team->hands[i].bell);
    }
    for (int i = 0; team->size > 1 && i < team->size && team->hands[i].backend; i++)
        team->hands[i].backend->close(team->hands[i].backend);
    sem_destroy(&team->done);
    free(team);
}

int kz_team_size(const kz_team *team) {
    return team->size;
}

kz_backend *kz_team_backend(const kz_team *team, int hand) {
    return team->hands[hand].backend;
}

bool kz_team_work(kz_team *team, int count, kz_task *task, void *self, kz_error *error) {
    int hands = count < team->size ? count : team->size;
    if (hands == 0)
        return true;
    queue shared = {task, self, count, hands, hands, hands, false};
    team->queue = &shared;
    if (team->size == 1) {
        work(&team->hands[0]);
    } else {
        sem_post(&team->hands[0].bell);
        wait_for(&team->done);
    }
    team->queue = NULL;
    int earliest = count;
    for (const worker *each = team->hands; each < team->hands + hands; each++)
        if (each->failed && each->task < earliest) {
            earliest = each->task;
            *error = each->error;
        }
    return !shared.failed;
}
