#include "engine/ensemble.h"

#include "engine/arena.h"
#include "engine/arrival_tally.h"
#include "engine/run_internals.h"
#include "engine/sightings.h"
#include "kernels/model/cell_pass.h"
#include "world/observed.h"

#include <pthread.h>
#include <stdlib.h>

enum { LOCKS = 64, POOL_BYTES = 8 << 20, MOST_COUNTED = 10000 };

struct kz_ensemble {
    const kz_scenario *scenario;
    kz_backend *backend;
    kz_shape shape;
    int snapshots; /* 0 if it only counts sightings */
    size_t snapshot_bytes;
    kz_counter counters[KZ_COUNTERS];
    size_t bytes[KZ_COUNTERS];
    kz_arrival_tally tally;
    uint32_t *map; /* a plane, for the map that was made last */
    size_t map_bytes;
    uint8_t *inside; /* a plane; NULL if every cell is, or there are no maps */
    size_t inside_bytes;
    uint8_t *scored; /* a plane for each observation */
    size_t scored_bytes;
    /* With a lock for each snapshot, several threads can add replicates at once. */
    pthread_mutex_t locks[LOCKS];
};

struct kz_replicate_buffer {
    kz_ensemble *ensemble;
    kz_backend *backend;
    kz_run *run;
    kz_plane snapshots; /* they follow the sightings, in one block */
    uint8_t *seen;
    /* A snapshot is 0 outside its flagged tiles, unless it may have come from a checkpoint. */
    uint8_t *flags;
    bool *unflagged;
};

static int interval(const kz_scenario *scenario) {
    int every = scenario->output.every ? scenario->output.every : scenario->steps;
    return every ? every : 1;
}

bool kz_has_ensemble_maps(const kz_scenario *scenario) {
    return scenario->replicates > 1 && scenario->output.maps;
}

int kz_snapshot_count(const kz_scenario *scenario) {
    return kz_nearest_snapshot(scenario->steps, interval(scenario), scenario->steps) + 1;
}

int kz_counted_replicates(const kz_scenario *scenario) {
    return scenario->replicates < MOST_COUNTED ? scenario->replicates : MOST_COUNTED;
}

static int snapshot_step(const kz_scenario *scenario, int snapshot) {
    return snapshot + 1 < kz_snapshot_count(scenario) ? snapshot * interval(scenario)
                                                      : scenario->steps;
}

static kz_type count_type(const kz_run *run) {
    kz_type type = KZ_UINT32;
    kz_run_has_map(run, KZ_MAP_ABUNDANCE, &type);
    return type;
}

static size_t sum_size(kz_counter counter) {
    return counter.is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t);
}

static size_t plane_count(const kz_ensemble *ensemble, kz_counter_kind kind) {
    if (kind == KZ_COUNT_SEEN)
        return (size_t)ensemble->scenario->observation_count;
    if (kind == KZ_COUNT_ARRIVALS && ensemble->snapshots)
        return (size_t)kz_arrival_planes(&ensemble->tally);
    return kind == KZ_COUNT_ARRIVAL_STEPS ? ensemble->snapshots > 0 : (size_t)ensemble->snapshots;
}

static void lay_out(kz_ensemble *ensemble, const kz_scenario *scenario, const kz_world *world,
                    const kz_run *run) {
    ensemble->scenario = scenario;
    ensemble->shape = kz_shape_of(world->grid.rows, world->grid.cols, scenario->grid.wrap);
    size_t cells = kz_padded_cells(&ensemble->shape);
    ensemble->snapshot_bytes = cells * kz_type_size(count_type(run));
    uint64_t count = kz_outside(count_type(run));
    const uint64_t most[KZ_COUNTERS] = {
        [KZ_COUNT_OCCUPIED] = 1,
        [KZ_COUNT_ABUNDANCE] = count,
        [KZ_COUNT_SQUARES] = count == UINT32_MAX ? UINT32_MAX : count * count,
        [KZ_COUNT_SQUARES_HIGH] = count * count >> 32,
        [KZ_COUNT_ARRIVALS] = 1,
        [KZ_COUNT_ARRIVAL_STEPS] = (uint64_t)scenario->steps + 1,
        [KZ_COUNT_SEEN] = 1,
    };
    ensemble->snapshots = kz_has_ensemble_maps(scenario) ? kz_snapshot_count(scenario) : 0;
    ensemble->tally =
        kz_plan_arrival_tally(scenario, kz_grid_cells(&world->grid), interval(scenario));
    ensemble->map_bytes = ensemble->snapshots ? cells * sizeof *ensemble->map : 0;
    ensemble->inside_bytes = ensemble->snapshots && world->inside ? cells : 0;
    size_t observations = (size_t)scenario->observation_count;
    ensemble->scored_bytes = observations * cells;
    ensemble->counters[KZ_COUNT_NEW_CELLS].is_64_bit = true;
    ensemble->bytes[KZ_COUNT_NEW_CELLS] =
        observations * (size_t)kz_counted_replicates(scenario) * sizeof(uint64_t);
    for (int kind = 0; kind < KZ_COUNT_NEW_CELLS; kind++) {
        size_t planes = plane_count(ensemble, kind);
        ensemble->counters[kind].is_64_bit =
            most[kind] * (uint64_t)scenario->replicates > UINT32_MAX;
        ensemble->bytes[kind] =
            most[kind] ? planes * cells * sum_size(ensemble->counters[kind]) : 0;
    }
}

static size_t bytes_up_to(const kz_ensemble *ensemble, int snapshots) {
    return kz_sightings_bytes(ensemble->scenario, &ensemble->shape) +
           (size_t)snapshots * ensemble->snapshot_bytes;
}

size_t kz_replicate_buffer_bytes(const kz_ensemble *ensemble) {
    return bytes_up_to(ensemble, ensemble->snapshots) +
           (size_t)ensemble->snapshots * (size_t)kz_tile_count(&ensemble->shape);
}

size_t kz_ensemble_bytes(const kz_scenario *scenario, const kz_world *world, const kz_run *run) {
    kz_ensemble planned = {0};
    lay_out(&planned, scenario, world, run);
    size_t bytes = kz_replicate_buffer_bytes(&planned) + planned.map_bytes + planned.inside_bytes +
                   planned.scored_bytes;
    for (int kind = 0; kind < KZ_COUNTERS; kind++)
        bytes += planned.bytes[kind];
    return bytes;
}

static bool send_scored_cells(kz_ensemble *ensemble, const kz_world *world, kz_error *error) {
    kz_backend *backend = ensemble->backend;
    const kz_shape *shape = &ensemble->shape;
    size_t cells = kz_grid_cells(&world->grid);
    size_t cols = (size_t)shape->cols;
    ensemble->scored = backend->allocate(backend, ensemble->scored_bytes);
    uint8_t *plane = kz_backend_is_sound(backend, error) ? kz_allocate(cells, 1, error) : NULL;
    if (!plane)
        return false;
    for (int i = 0; i < ensemble->scenario->observation_count; i++) {
        const uint8_t *marks = kz_observed(world, i);
        for (size_t cell = 0; cell < cells; cell++)
            plane[cell] = kz_is_scored(marks[cell]);
        backend->upload(backend, ensemble->scored + (size_t)i * kz_padded_cells(shape),
                        (size_t)shape->pitch, plane, cols, cols, (size_t)shape->rows);
        backend->finish(backend);
    }
    free(plane);
    return true;
}

kz_ensemble *kz_ensemble_create(const kz_scenario *scenario, const kz_world *world,
                                kz_backend *backend, const kz_run *run, kz_error *error) {
    kz_ensemble *ensemble = kz_allocate(1, sizeof *ensemble, error);
    if (!ensemble)
        return NULL;
    ensemble->backend = backend;
    lay_out(ensemble, scenario, world, run);
    for (int i = 0; i < LOCKS; i++)
        pthread_mutex_init(&ensemble->locks[i], NULL);
    for (int kind = 0; kind < KZ_COUNTERS; kind++)
        if (ensemble->bytes[kind])
            ensemble->counters[kind].sums = backend->allocate(backend, ensemble->bytes[kind]);
    if (ensemble->map_bytes)
        ensemble->map = backend->allocate(backend, ensemble->map_bytes);
    size_t cols = (size_t)ensemble->shape.cols;
    if (ensemble->inside_bytes &&
        (ensemble->inside = backend->allocate(backend, ensemble->inside_bytes)))
        backend->upload(backend, ensemble->inside, (size_t)ensemble->shape.pitch, world->inside,
                        cols, cols, (size_t)ensemble->shape.rows);
    if ((!ensemble->scored_bytes || send_scored_cells(ensemble, world, error)) &&
        kz_backend_is_sound(backend, error))
        return ensemble;
    kz_ensemble_free(ensemble);
    return NULL;
}

void kz_ensemble_free(kz_ensemble *ensemble) {
    if (!ensemble)
        return;
    for (int kind = 0; kind < KZ_COUNTERS; kind++)
        ensemble->backend->release(ensemble->backend, ensemble->counters[kind].sums,
                                   ensemble->bytes[kind]);
    ensemble->backend->release(ensemble->backend, ensemble->map, ensemble->map_bytes);
    ensemble->backend->release(ensemble->backend, ensemble->inside, ensemble->inside_bytes);
    ensemble->backend->release(ensemble->backend, ensemble->scored, ensemble->scored_bytes);
    for (int i = 0; i < LOCKS; i++)
        pthread_mutex_destroy(&ensemble->locks[i]);
    free(ensemble);
}

bool kz_ensemble_pool(kz_ensemble *ensemble, const kz_ranks *ranks, kz_error *error) {
    kz_backend *backend = ensemble->backend;
    if (ranks->size == 1)
        return kz_backend_is_sound(backend, error);
    void *piece = kz_allocate(POOL_BYTES, 1, error);
    if (!piece)
        return false;
    for (int kind = 0; kind < KZ_COUNTERS; kind++) {
        size_t size = sum_size(ensemble->counters[kind]);
        for (size_t done = 0; done < ensemble->bytes[kind] && !backend->failure[0];
             done += POOL_BYTES) {
            size_t left = ensemble->bytes[kind] - done;
            size_t bytes = left < POOL_BYTES ? left : POOL_BYTES;
            char *sums = (char *)ensemble->counters[kind].sums + done;
            backend->download(backend, piece, bytes, sums, bytes, bytes, 1);
            if (backend->failure[0])
                break;
            kz_ranks_sum(ranks, piece, bytes / size, size);
            if (ranks->rank == 0)
                backend->upload(backend, sums, bytes, piece, bytes, bytes, 1);
            else
                backend->clear(backend, sums, bytes);
            backend->finish(backend);
        }
    }
    free(piece);
    return kz_backend_is_sound(backend, error);
}

kz_run_block kz_ensemble_block(const kz_ensemble *ensemble, kz_counter_kind kind) {
    return (kz_run_block){ensemble->counters[kind].sums, ensemble->bytes[kind]};
}

bool kz_ensemble_each_field(const kz_ensemble *ensemble, kz_field_visitor visitor) {
    static const char *const names[KZ_COUNTERS] = {
        [KZ_COUNT_OCCUPIED] = "ensemble/occupied",
        [KZ_COUNT_ABUNDANCE] = "ensemble/abundance",
        [KZ_COUNT_SQUARES] = "ensemble/squares/low",
        [KZ_COUNT_SQUARES_HIGH] = "ensemble/squares/high",
        [KZ_COUNT_ARRIVALS] = "ensemble/arrival_tally",
        [KZ_COUNT_ARRIVAL_STEPS] = "ensemble/arrival_steps",
        [KZ_COUNT_SEEN] = "ensemble/seen",
    };
    bool ok = true;
    for (int kind = 0; ok && kind < KZ_COUNT_NEW_CELLS; kind++) {
        kz_counter counter = ensemble->counters[kind];
        ok = kz_visit_maps(visitor, names[kind], (kz_number_type){'u', (uint8_t)sum_size(counter)},
                           &ensemble->shape, counter.sums, ensemble->bytes[kind]);
    }
    size_t bytes = ensemble->bytes[KZ_COUNT_NEW_CELLS];
    kz_stored_field new_cells = {.name = "ensemble/new_cells",
                                 .type = {'u', sizeof(uint64_t)},
                                 .memory = ensemble->counters[KZ_COUNT_NEW_CELLS].sums,
                                 .rows = 1,
                                 .cols = bytes / sizeof(uint64_t),
                                 .pitch = bytes,
                                 .optional = true};
    return ok && (!bytes || visitor.visit(visitor.self, &new_cells));
}

static uint64_t *new_cells_of(const kz_ensemble *ensemble, int observation) {
    return (uint64_t *)ensemble->counters[KZ_COUNT_NEW_CELLS].sums +
           (size_t)observation * (size_t)kz_counted_replicates(ensemble->scenario);
}

bool kz_ensemble_read_new_cells(const kz_ensemble *ensemble, int observation, double *new_cells,
                                size_t *count, kz_error *error) {
    size_t most = (size_t)kz_counted_replicates(ensemble->scenario);
    size_t bytes = most * sizeof(uint64_t);
    uint64_t *sums = kz_allocate(most, sizeof *sums, error);
    if (!sums)
        return false;
    ensemble->backend->download(ensemble->backend, sums, bytes, new_cells_of(ensemble, observation),
                                bytes, bytes, 1);
    *count = 0;
    for (size_t i = 0; i < most; i++)
        if (sums[i])
            new_cells[(*count)++] = (double)(sums[i] - 1);
    free(sums);
    return kz_backend_is_sound(ensemble->backend, error);
}

bool kz_ensemble_read(const kz_ensemble *ensemble, kz_counter_kind kind, int snapshot,
                      int first_row, int rows, uint64_t *sums, kz_error *error) {
    kz_counter counter = ensemble->counters[kind];
    const kz_shape *shape = &ensemble->shape;
    size_t count = (size_t)rows * (size_t)shape->cols;
    if (!counter.sums) {
        memset(sums, 0, count * sizeof *sums);
        return true;
    }
    size_t size = sum_size(counter);
    size_t first = (size_t)snapshot * kz_padded_cells(shape) + kz_cell(shape, first_row, 0);
    size_t row_bytes = (size_t)shape->cols * size;
    ensemble->backend->download(ensemble->backend, sums, row_bytes,
                                (const char *)counter.sums + first * size,
                                (size_t)shape->pitch * size, row_bytes, (size_t)rows);
    /* Widened from the end, so that none is overwritten before it is read. */
    for (size_t i = count; !counter.is_64_bit && i-- > 0;) {
        uint32_t narrow;
        memcpy(&narrow, (const char *)sums + i * size, size);
        sums[i] = narrow;
    }
    return kz_backend_is_sound(ensemble->backend, error);
}

void kz_ensemble_make_map(const kz_ensemble *ensemble, kz_ensemble_statistic statistic,
                          int snapshot, int rank, int replicates) {
    kz_cell_pass pass = {.kind = KZ_PASS_SEARCH_ARRIVALS, .extent = ensemble->shape};
    pass.with.arrival_search = (kz_arrival_search){
        ensemble->tally, ensemble->counters[KZ_COUNT_ARRIVALS].sums, (uint32_t)rank, ensemble->map};
    if (statistic == KZ_ENSEMBLE_ARRIVAL_MEAN || statistic == KZ_ENSEMBLE_ARRIVAL_QUANTILE)
        ensemble->backend->each_cell(ensemble->backend, &pass);
    pass.kind = KZ_PASS_ENSEMBLE_MAP;
    pass.with.ensemble_map =
        (kz_ensemble_map){statistic,       .snapshot = snapshot, replicates,
                          ensemble->tally, ensemble->inside,     ensemble->map};
    memcpy(pass.with.ensemble_map.counters, ensemble->counters, sizeof ensemble->counters);
    ensemble->backend->each_cell(ensemble->backend, &pass);
}

bool kz_ensemble_read_map(const kz_ensemble *ensemble, int first_row, int rows, float *cells,
                          kz_error *error) {
    kz_download_rows(ensemble->backend, &ensemble->shape, (kz_plane){ensemble->map, KZ_FLOAT32},
                     first_row, rows, cells);
    return kz_backend_is_sound(ensemble->backend, error);
}

const kz_arrival_tally *kz_ensemble_tally(const kz_ensemble *ensemble) {
    return &ensemble->tally;
}

kz_replicate_buffer *kz_replicate_buffer_create(kz_ensemble *ensemble, kz_backend *backend,
                                                kz_run *run, kz_error *error) {
    kz_replicate_buffer *replicate_buffer = kz_allocate(1, sizeof *replicate_buffer, error);
    if (!replicate_buffer)
        return NULL;
    uint8_t *seen = backend->allocate(backend, kz_replicate_buffer_bytes(ensemble));
    kz_plane snapshots = {seen ? seen + bytes_up_to(ensemble, 0) : NULL, count_type(run)};
    uint8_t *flags = seen ? seen + bytes_up_to(ensemble, ensemble->snapshots) : NULL;
    bool *unflagged = kz_allocate((size_t)ensemble->snapshots, sizeof *unflagged, error);
    *replicate_buffer =
        (kz_replicate_buffer){ensemble, backend, run, snapshots, seen, flags, unflagged};
    if (unflagged && kz_backend_is_sound(backend, error))
        return replicate_buffer;
    kz_replicate_buffer_free(replicate_buffer);
    return NULL;
}

void kz_replicate_buffer_free(kz_replicate_buffer *replicate_buffer) {
    if (!replicate_buffer)
        return;
    replicate_buffer->backend->release(replicate_buffer->backend, replicate_buffer->seen,
                                       kz_replicate_buffer_bytes(replicate_buffer->ensemble));
    free(replicate_buffer->unflagged);
    free(replicate_buffer);
}

static kz_plane snapshot_of(const kz_replicate_buffer *replicate_buffer, int snapshot) {
    size_t offset = (size_t)snapshot * replicate_buffer->ensemble->snapshot_bytes;
    return (kz_plane){(char *)replicate_buffer->snapshots.cells + offset,
                      replicate_buffer->snapshots.type};
}

/* NULL for all tiles. */
static uint8_t *tiles_of(const kz_replicate_buffer *replicate_buffer, int snapshot) {
    size_t tiles = (size_t)kz_tile_count(&replicate_buffer->ensemble->shape);
    return replicate_buffer->unflagged[snapshot]
               ? NULL
               : replicate_buffer->flags + (size_t)snapshot * tiles;
}

static void take_snapshot(kz_replicate_buffer *replicate_buffer, int snapshot) {
    kz_backend *backend = replicate_buffer->backend;
    kz_run *run = replicate_buffer->run;
    kz_cell_pass pass = {.kind = KZ_PASS_COPY,
                         .extent = replicate_buffer->ensemble->shape,
                         .only = tiles_of(replicate_buffer, snapshot),
                         .with.derive.to = snapshot_of(replicate_buffer, snapshot)};
    backend->each_cell(backend, &pass);
    replicate_buffer->unflagged[snapshot] = false;
    pass.only = kz_state_memory(&run->state, KZ_STATE_LIVE);
    pass.with.derive.from = kz_run_plane(run, KZ_MAP_ABUNDANCE);
    backend->each_cell(backend, &pass);
    backend->copy(backend, tiles_of(replicate_buffer, snapshot), pass.only,
                  (size_t)kz_tile_count(&pass.extent));
}

void kz_replicate_buffer_record(kz_replicate_buffer *replicate_buffer) {
    if (!replicate_buffer)
        return;
    const kz_scenario *scenario = replicate_buffer->ensemble->scenario;
    int step = kz_run_step(replicate_buffer->run);
    int snapshot = kz_nearest_snapshot(step, interval(scenario), scenario->steps);
    kz_run_sight(replicate_buffer->run, replicate_buffer->seen);
    if (replicate_buffer->ensemble->snapshots && step == snapshot_step(scenario, snapshot))
        take_snapshot(replicate_buffer, snapshot);
}

static void add_under_lock(kz_replicate_buffer *replicate_buffer, const kz_cell_pass *pass) {
    /* A GPU adds atomically, and later. */
    if (replicate_buffer->backend->kind != KZ_BACKEND_CPU) {
        replicate_buffer->backend->each_cell(replicate_buffer->backend, pass);
        return;
    }
    pthread_mutex_t *lock =
        &replicate_buffer->ensemble->locks[pass->with.contribution.snapshot % LOCKS];
    pthread_mutex_lock(lock);
    replicate_buffer->backend->each_cell(replicate_buffer->backend, pass);
    pthread_mutex_unlock(lock);
}

void kz_replicate_buffer_contribute(kz_replicate_buffer *replicate_buffer) {
    if (!replicate_buffer)
        return;
    kz_ensemble *ensemble = replicate_buffer->ensemble;
    kz_cell_pass pass = {.kind = KZ_PASS_CONTRIBUTE, .extent = ensemble->shape};
    kz_contribution *add = &pass.with.contribution;
    *add =
        (kz_contribution){.replicate = replicate_buffer->run->replicate, .tally = ensemble->tally};
    memcpy(add->counters, ensemble->counters, sizeof add->counters);
    int count = ensemble->snapshots;
    for (int i = 0; count && i <= count; i++) {
        add->snapshot = i;
        pass.only = i < count ? tiles_of(replicate_buffer, i) : NULL;
        add->from = i < count ? snapshot_of(replicate_buffer, i)
                              : kz_run_plane(replicate_buffer->run, KZ_MAP_ARRIVAL);
        add_under_lock(replicate_buffer, &pass);
    }
    add->sighted = true;
    for (int i = 0; i < ensemble->scenario->observation_count; i++) {
        add->snapshot = i;
        add->from = (kz_plane){
            replicate_buffer->seen + (size_t)i * kz_padded_cells(&ensemble->shape), KZ_UINT8};
        if (add->replicate < kz_counted_replicates(ensemble->scenario)) {
            add->scored = ensemble->scored + (size_t)i * kz_padded_cells(&ensemble->shape);
            add->new_cells = new_cells_of(ensemble, i) + add->replicate;
        }
        add_under_lock(replicate_buffer, &pass);
    }
}

static int snapshots_up_to(const kz_ensemble *ensemble, int step) {
    return ensemble->snapshots ? step / interval(ensemble->scenario) + 1 : 0;
}

kz_run_block kz_replicate_buffer_block(const kz_replicate_buffer *replicate_buffer, int step) {
    const kz_ensemble *ensemble = replicate_buffer->ensemble;
    return (kz_run_block){replicate_buffer->seen,
                          bytes_up_to(ensemble, snapshots_up_to(ensemble, step))};
}

bool kz_replicate_buffer_each_field(const kz_replicate_buffer *replicate_buffer, int step,
                                    kz_field_visitor visitor) {
    const kz_shape *shape = &replicate_buffer->ensemble->shape;
    size_t seen = bytes_up_to(replicate_buffer->ensemble, 0);
    for (int i = 0; i < snapshots_up_to(replicate_buffer->ensemble, step); i++)
        replicate_buffer->unflagged[i] = true;
    return kz_visit_maps(visitor, "replicate/seen", (kz_number_type){'u', 1}, shape,
                         replicate_buffer->seen, seen) &&
           kz_visit_maps(visitor, "replicate/snapshots",
                         kz_number_type_of(replicate_buffer->snapshots.type), shape,
                         replicate_buffer->snapshots.cells,
                         kz_replicate_buffer_block(replicate_buffer, step).bytes - seen);
}
