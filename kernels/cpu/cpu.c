/* The CPU back end: shares each pass's tiles among threads. */
#include "kernels/cpu/cpu.h"

#include "kernels/cpu/downsample.h"
#include "kernels/cpu/host.h"
#include "kernels/model/cell_pass.h"
#include "kernels/model/dispersal/jump_pass.h"
#include "kernels/model/dispersal/move_pass.h"
#include "kernels/model/dispersal/path_pass.h"
#include "kernels/model/management/management_pass.h"

#include <stdio.h>
#include <stdlib.h>

enum { TILES_PER_THREAD = 4, LARGE_TILES_PER_THREAD = 64 };

int kz_cpu_threads(const kz_backend *backend, const kz_shape *shape) {
    int threads = ((const kz_cpu *)backend)->threads;
    int useful = kz_tile_count(shape) / TILES_PER_THREAD + 1;
    return threads < useful ? threads : useful;
}

/* Where there are enough tiles, longer runs of them from west to east let a thread prefetch. */
static int tiles_at_once(const kz_backend *backend, const kz_shape *shape) {
    bool large = kz_tile_count(shape) > LARGE_TILES_PER_THREAD * kz_cpu_threads(backend, shape);
    return large ? 4 * TILES_PER_THREAD : TILES_PER_THREAD;
}

typedef void tile_work(const kz_tile_passes *passes, const void *pass, kz_tile tile);

static void share_tiles(kz_backend *backend, const kz_shape *shape, const uint8_t *only,
                        tile_work *work, const void *pass) {
    if (backend->failure[0])
        return;
    const kz_tile_passes *passes = ((kz_cpu *)backend)->passes;
    int across = kz_tiles_across(shape);
    int count = kz_tile_count(shape);
    int threads = kz_cpu_threads(backend, shape);
    /* Even a team of one costs OpenMP as much as a small tile takes. */
    if (threads == 1) {
        for (int index = 0; index < count; index++)
            if (!only || kz_flag_is_set(only + index))
                work(passes, pass, kz_tile_at(shape, index / across, index % across));
        return;
    }
#pragma omp parallel for schedule(dynamic, tiles_at_once(backend, shape)) num_threads(threads)
    for (int index = 0; index < count; index++)
        if (!only || kz_flag_is_set(only + index))
            work(passes, pass, kz_tile_at(shape, index / across, index % across));
}

static void update_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->update(pass, tile);
    kz_measure separate;
    if (((const kz_update *)pass)->live_after[tile.index] && kz_measure_apart(pass, &separate))
        passes->measure(&separate, tile);
}

static void each_cell_of_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->each_cell(pass, tile);
}

static void measure_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->measure(pass, tile);
}

static void update(kz_backend *backend, const kz_update *pass) {
    share_tiles(backend, &pass->shape, NULL, update_tile, pass);
}

static void each_cell(kz_backend *backend, const kz_cell_pass *pass) {
    share_tiles(backend, &pass->extent, pass->only, each_cell_of_tile, pass);
}

static void measure(kz_backend *backend, const kz_measure *pass) {
    share_tiles(backend, &pass->shape, pass->live, measure_tile, pass);
}

static void jump_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->jump(pass, tile);
}

static void jump(kz_backend *backend, const kz_jump_pass *pass) {
    share_tiles(backend, &pass->population.shape, pass->population.live, jump_tile, pass);
}

static void move_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->move(pass, tile);
}

static void move(kz_backend *backend, const kz_move_pass *pass) {
    share_tiles(backend, &pass->population.shape, pass->population.live, move_tile, pass);
}

static void manage_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->manage(pass, tile);
}

static void manage(kz_backend *backend, const kz_management_pass *pass) {
    if (backend->failure[0])
        return;
    if (kz_is_bookkeeping(pass->kind))
        kz_keep_books(pass);
    else if (!kz_has_stopped(pass))
        share_tiles(backend, &pass->extent, pass->only, manage_tile, pass);
}

static void map_barriers(kz_backend *backend, const kz_barrier_mapping *mapping) {
    enum { AT_ONCE = 256 };
    size_t items = backend->failure[0] ? 0 : kz_barrier_items(mapping);
#pragma omp parallel for schedule(dynamic) num_threads(kz_cpu_threads(backend, &mapping->shape))
    for (size_t first = 0; first < items; first += AT_ONCE)
        ((kz_cpu *)backend)
            ->passes->map_barriers(mapping, first,
                                   first + AT_ONCE < items ? first + AT_ONCE : items);
}

static void add_paths_of_tile(const kz_tile_passes *passes, const void *pass, kz_tile tile) {
    passes->add_paths(pass, tile);
}

static void add_paths(kz_backend *backend, const kz_path_pass *pass) {
    share_tiles(backend, &pass->shape, NULL, add_paths_of_tile, pass);
}

static void downsample(kz_backend *backend, const kz_downsample *pass) {
    if (!backend->failure[0])
        kz_downsample_on_host(pass, ((kz_cpu *)backend)->threads);
}

static void finish(kz_backend *backend) {
    (void)backend;
}

static void close_cpu(kz_backend *backend) {
    free(((kz_cpu *)backend)->skips);
    free(backend);
}

static kz_backend *open_context(kz_backend *backend) {
    kz_cpu *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return NULL;
    *cpu = (kz_cpu){.backend = *backend, .threads = 1, .passes = ((kz_cpu *)backend)->passes};
    cpu->backend.bytes_in_use = 0;
    return &cpu->backend;
}

/* Threads that share a map wait for each other at every pass, which only a large map repays. */
static kz_context_counts useful_contexts(kz_backend *backend, const kz_shape *shape) {
    int threads = ((kz_cpu *)backend)->threads;
    int useful = kz_tile_count(shape) < LARGE_TILES_PER_THREAD * threads ? threads : 1;
    return (kz_context_counts){useful, useful};
}

static const char *choose_passes(kz_cpu *cpu, int vector_bits) {
#ifdef __x86_64__
    int widest = vector_bits > 0 ? vector_bits : 512;
    if (widest >= 512 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        cpu->passes = &kz_tile_passes_avx512;
        return ", AVX-512";
    }
    if (widest >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        cpu->passes = &kz_tile_passes_avx2;
        return ", AVX2";
    }
#else
    (void)vector_bits;
#endif
    cpu->passes = &kz_tile_passes_baseline;
    return "";
}

static void describe(kz_cpu *cpu, const char *vectors) {
    char model[80] = "CPU";
    char line[256];
    FILE *file = fopen("/proc/cpuinfo", "r");
    while (file && fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %79[^\n]", model) == 1)
            break;
    if (file)
        fclose(file);
    snprintf(cpu->backend.hardware, sizeof cpu->backend.hardware, "%s%s, %d thread%s", model,
             vectors, cpu->threads, cpu->threads == 1 ? "" : "s");
}

kz_backend *kz_cpu_open(const kz_backend_options *options) {
    kz_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->backend = (kz_backend){
        .kind = KZ_BACKEND_CPU,
        .name = "cpu",
        .interrupt = &cpu->interrupt,
        .root = &cpu->backend,
        .close = close_cpu,
        .finish = finish,
        .open_context = open_context,
        .useful_contexts = useful_contexts,
        .seed_xorwow = kz_cpu_seed_xorwow,
        .update = update,
        .each_cell = each_cell,
        .jump = jump,
        .move = move,
        .manage = manage,
        .map_barriers = map_barriers,
        .add_paths = add_paths,
        .fourier = kz_cpu_fourier,
        .measure = measure,
        .window = kz_cpu_window,
        .downsample = downsample,
        .expand = kz_cpu_expand,
    };
    cpu->threads = options->threads > 0 ? options->threads : kz_host_threads();
    kz_cpu_set_memory_functions(&cpu->backend);
    describe(cpu, choose_passes(cpu, options->vector_bits));
    return &cpu->backend;
}
