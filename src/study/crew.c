#include "study/crew.h"

#include "engine/store.h"
#include "study/footprint.h"
#include "study/team.h"

#include <omp.h>
#include <stdlib.h>

enum { NONE = -1, PIECE_BYTES = 4 << 20 };

typedef struct kz_worker {
    kz_runner *runner; /* the crew's own, if it works alone */
    kz_runner hired;
    kz_member *member;
    int finished;   /* a replicate that is not in the sums yet, or NONE */
    int called_off; /* a replicate, or NONE */
} worker;

typedef struct {
    kz_crew *crew;
    const kz_batch *batch;
} shift;

static bool start(const kz_crew *crew, kz_runner *runner, int replicate, kz_error *error) {
    const kz_roster *roster = &crew->roster;
    size_t keys = (size_t)roster->variation.key_count;
    runner->sound = runner->sound && !kz_run_interruption(runner->run);
    return kz_runner_start(runner, &roster->variation,
                           keys ? roster->values + (size_t)(replicate % roster->count) * keys
                                : NULL,
                           replicate, error);
}

bool kz_crew_start(kz_crew *crew, int replicate, kz_error *error) {
    return start(crew, &crew->own, replicate, error);
}

static bool start_ensemble(kz_crew *crew, kz_error *error) {
    kz_runner *own = &crew->own;
    crew->bytes = kz_ensemble_bytes(crew->scenario, crew->world, own->run);
    return !crew->bytes ||
           (kz_ensemble_fits(crew->scenario, crew->bytes, own->backend, error) &&
            (crew->ensemble =
                 kz_ensemble_create(crew->scenario, crew->world, own->backend, own->run, error)) &&
            (crew->member = kz_member_create(crew->ensemble, own->backend, own->run, error)));
}

static bool hire(kz_crew *crew, kz_error *error) {
    const kz_scenario *scenario = crew->scenario;
    kz_run_options options = crew->own.options;
    /* Replicate 0 is the own run's. */
    int most = scenario->replicates - 1;
    size_t each = most < 2 ? 0
                           : kz_run_bytes(scenario, &crew->world->grid, crew->world, options) +
                                 (crew->ensemble ? kz_member_bytes(crew->ensemble) : 0) +
                                 ((size_t)scenario->steps + 1) * sizeof(kz_series);
    crew->team = kz_team_create(crew->own.backend, &crew->world->grid, each, most, error);
    if (!crew->team)
        return false;
    crew->size = kz_team_size(crew->team);
    crew->bytes += crew->size > 1 ? (size_t)crew->size * each : 0;
    crew->workers = kz_allocate((size_t)crew->size, sizeof *crew->workers, error);
    for (int i = 0; crew->workers && i < crew->size; i++) {
        worker *next = &crew->workers[i];
        *next = crew->size == 1 ? (worker){&crew->own, .member = crew->member}
                                : (worker){&next->hired, .hired = {kz_team_backend(crew->team, i),
                                                                   .options = options}};
        next->finished = NONE;
    }
    return crew->workers;
}

kz_crew *kz_crew_create(kz_roster roster, kz_backend *backend, int threads, kz_error *error) {
    kz_crew *crew = kz_allocate(1, sizeof *crew, error);
    if (!crew)
        return NULL;
    const kz_scenario *scenario = roster.variation.scenario;
    *crew = (kz_crew){scenario,
                      roster.variation.world,
                      roster,
                      {backend, .options = {.maps = scenario->output.maps}},
                      .threads = threads ? threads : omp_get_max_threads()};
    if (kz_crew_start(crew, 0, error) && start_ensemble(crew, error) && hire(crew, error))
        return crew;
    kz_crew_free(crew);
    return NULL;
}

void kz_crew_free(kz_crew *crew) {
    if (!crew)
        return;
    for (int i = 0; crew->workers && crew->size > 1 && i < crew->size; i++) {
        kz_member_free(crew->workers[i].member);
        kz_runner_free(&crew->workers[i].hired);
    }
    kz_team_free(crew->team);
    kz_member_free(crew->member);
    kz_ensemble_free(crew->ensemble);
    kz_runner_free(&crew->own);
    free(crew->workers);
    free(crew->last.summed);
    free(crew);
}

static void contribute(worker *self) {
    if (self->finished != NONE)
        kz_member_contribute(self->member);
    self->finished = NONE;
}

static bool begin_replicate(const kz_crew *crew, worker *self, int replicate, kz_error *error) {
    kz_runner *runner = self->runner;
    if (!start(crew, runner, replicate, error) ||
        (crew->ensemble && !self->member &&
         !(self->member = kz_member_create(crew->ensemble, runner->backend, runner->run, error))))
        return false;
    kz_member_follow(self->member);
    return true;
}

static bool advance(const worker *self, kz_error *error) {
    if (!kz_run_advance(self->runner->run, error))
        return false;
    kz_member_follow(self->member);
    return true;
}

static bool run_replicate(void *context, int hand, int task, kz_error *error) {
    const kz_crew *crew = ((const shift *)context)->crew;
    const kz_batch *batch = ((const shift *)context)->batch;
    worker *self = &crew->workers[hand];
    int steps = crew->scenario->steps;
    if (self->called_off != NONE)
        return true;
    if (self->finished != NONE)
        crew->last.summed[self->finished - batch->first] = true;
    contribute(self);
    if (!begin_replicate(crew, self, batch->first + task, error))
        return false;
    kz_run *run = self->runner->run;
    self->called_off = batch->first + task;
    for (int step = 1; step <= steps; step++) {
        if (batch->halted && batch->halted())
            return true;
        if (!advance(self, error))
            return kz_run_interruption(run);
    }
    size_t row = (size_t)task * ((size_t)steps + 1);
    if (!kz_run_series(run, 0, steps + 1, batch->series + row, error))
        return kz_run_interruption(run);
    size_t accounts = (size_t)kz_account_count(crew->scenario, crew->world);
    if (batch->accounts && !kz_run_accounts(run, batch->accounts + row * accounts, error))
        return false;
    self->called_off = NONE;
    self->finished = batch->first + task;
    return true;
}

bool kz_crew_run(kz_crew *crew, kz_batch *batch, kz_error *error) {
    free(crew->last.summed);
    crew->last.summed = kz_allocate((size_t)batch->count, sizeof(bool), error);
    if (!crew->last.summed)
        return false;
    crew->last.first = batch->first;
    crew->last.count = batch->count;
    for (int i = 0; i < crew->size; i++)
        crew->workers[i].called_off = NONE;
    bool ok = kz_team_work(crew->team, batch->count, run_replicate, &(shift){crew, batch}, error);
    batch->whole = batch->count;
    for (const worker *each = crew->workers; each < crew->workers + crew->size; each++)
        if (each->called_off != NONE && each->called_off - batch->first < batch->whole)
            batch->whole = each->called_off - batch->first;
    return ok;
}

static bool complement_sums(const kz_crew *crew, kz_error *error) {
    kz_backend *backend = crew->own.backend;
    uint8_t *piece = kz_allocate(PIECE_BYTES, 1, error);
    for (int kind = 0; piece && kind < KZ_COUNTERS; kind++) {
        kz_run_block sums = kz_ensemble_block(crew->ensemble, kind);
        for (size_t done = 0; done < sums.bytes; done += PIECE_BYTES) {
            size_t bytes = sums.bytes - done < PIECE_BYTES ? sums.bytes - done : PIECE_BYTES;
            backend->download(backend, piece, bytes, (char *)sums.memory + done, bytes, bytes, 1);
            for (size_t i = 0; i < bytes; i++)
                piece[i] = (uint8_t)~piece[i];
            backend->upload(backend, (char *)sums.memory + done, bytes, piece, bytes, bytes, 1);
        }
    }
    bool ok = piece && kz_backend_is_sound(backend, error);
    free(piece);
    return ok;
}

/* These were quick enough to finish before, so they are not interrupted again. */
static bool contribute_again(void *context, int hand, int task, kz_error *error) {
    const kz_crew *crew = context;
    worker *self = &crew->workers[hand];
    if (!crew->last.summed[task])
        return true;
    if (!begin_replicate(crew, self, crew->last.first + task, error))
        return false;
    kz_run_ignore_interrupt(self->runner->run);
    for (int step = 1; step <= crew->scenario->steps; step++)
        if (!advance(self, error))
            return false;
    kz_member_contribute(self->member);
    return true;
}

/* Takes out of the sums the replicates from `end` on, which overtook one that was interrupted. They
 * are run again, and subtracted as S - x = ~(~S + x). */
static bool withdraw(kz_crew *crew, int end, kz_error *error) {
    int count = crew->last.count;
    bool any = false;
    for (int i = 0; i < count; i++) {
        crew->last.summed[i] = crew->last.summed[i] && crew->last.first + i >= end;
        any = any || crew->last.summed[i];
    }
    crew->last.count = 0;
    return !any || !crew->ensemble ||
           (complement_sums(crew, error) &&
            kz_team_work(crew->team, count, contribute_again, crew, error) &&
            complement_sums(crew, error));
}

static bool contribute_last(void *context, int hand, int task, kz_error *error) {
    (void)task;
    (void)error;
    contribute(&((kz_crew *)context)->workers[hand]);
    return true;
}

bool kz_crew_keep(kz_crew *crew, int end, kz_error *error) {
    int hands = 0;
    for (int i = 0; i < crew->size; i++) {
        worker *each = &crew->workers[i];
        if (each->finished >= end || !crew->ensemble)
            each->finished = NONE;
        if (each->finished != NONE)
            hands = i + 1;
    }
    return kz_team_work(crew->team, hands, contribute_last, crew, error) &&
           withdraw(crew, end, error);
}
