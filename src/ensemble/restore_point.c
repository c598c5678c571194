#include "ensemble/restore_point.h"

#include "base/clock.h"

/* The steps between two copies take this long, and this many times as long as a copy. */
static const double least_seconds = 0.5, least_copy_multiples = 50;

kz_restore_point kz_restore_point_begin(const kz_ensemble_runner *runner, int step) {
    return (kz_restore_point){.arena = {.backend = runner->own.backend},
                              .due_at = step ? 0 : kz_seconds() + least_seconds};
}

void kz_restore_point_free(kz_restore_point *point) {
    kz_arena_release(&point->arena);
}

/* The replicate buffer's snapshots after the first stay right up to the last whole step. */
static int list_blocks(const kz_ensemble_runner *runner,
                       kz_run_block blocks[KZ_MAX_RUN_BLOCKS + 1]) {
    int count = kz_run_blocks(runner->own.run, blocks);
    if (runner->replicate_buffer)
        blocks[count++] = kz_replicate_buffer_block(runner->replicate_buffer, 0);
    return count;
}

static bool has_room(kz_backend *backend, const kz_run_block *blocks, int count) {
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += blocks[i].bytes;
    return bytes <= backend->bytes_free(backend) / 4;
}

bool kz_restore_point_renew(kz_restore_point *point, const kz_ensemble_runner *runner,
                            kz_moment *moment, kz_error *error) {
    if (!kz_run_may_lose_state(moment->run) || kz_seconds() < point->due_at)
        return true;
    if (!kz_moment_catch_up(moment, error))
        return false;
    kz_backend *backend = runner->own.backend;
    kz_run_block blocks[KZ_MAX_RUN_BLOCKS + 1];
    int count = list_blocks(runner, blocks);
    if (!point->copies[0] && !has_room(backend, blocks, count)) {
        kz_run_ignore_interrupt(moment->run);
        point->due_at = INFINITY;
        return true;
    }
    double start = kz_seconds();
    for (int i = 0; i < count; i++) {
        if (!point->copies[i] &&
            !(point->copies[i] = kz_arena_allocate(&point->arena, blocks[i].bytes, error)))
            return false;
        backend->copy(backend, point->copies[i], blocks[i].memory, blocks[i].bytes);
    }
    backend->finish(backend);
    double end = kz_seconds();
    point->step = moment->step;
    point->due_at = end + fmax(least_seconds, least_copy_multiples * (end - start));
    return kz_backend_is_sound(backend, error);
}

static bool restore(const kz_restore_point *point, const kz_ensemble_runner *runner, int replicate,
                    kz_error *error) {
    kz_backend *backend = runner->own.backend;
    kz_run_block blocks[KZ_MAX_RUN_BLOCKS + 1];
    int count = list_blocks(runner, blocks);
    for (int i = 0; i < count; i++)
        backend->copy(backend, blocks[i].memory, point->copies[i], blocks[i].bytes);
    return kz_run_resume(runner->own.run, replicate, point->step, error);
}

bool kz_restore_point_replay(const kz_restore_point *point, kz_ensemble_runner *runner,
                             const kz_moment *moment, kz_error *error) {
    if (!kz_runner_start(runner, moment->replicate, error) ||
        (point->step && !restore(point, runner, moment->replicate, error)))
        return false;
    kz_run *run = runner->own.run;
    kz_run_ignore_interrupt(run);
    kz_replicate_buffer_record(runner->replicate_buffer);
    while (kz_run_step(run) < moment->step) {
        if (!kz_run_advance(run, error))
            return false;
        kz_replicate_buffer_record(runner->replicate_buffer);
    }
    return true;
}
