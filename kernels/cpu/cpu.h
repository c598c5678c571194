/* What the parts of the CPU back end share. */
#pragma once

#include "kernels/backend.h"
#include "kernels/model/core/tiles.h"

enum { KZ_CACHE_LINE = 64 };

typedef struct {
    void (*update)(const kz_update *, kz_tile);
    void (*each_cell)(const kz_cell_pass *, kz_tile);
    void (*add_paths)(const kz_path_pass *, kz_tile);
    void (*map_barriers)(const kz_barrier_mapping *, size_t first_item, size_t end);
    void (*measure)(const kz_measure *, kz_tile);
    void (*manage)(const kz_management_pass *, kz_tile);
    void (*move)(const kz_move_pass *, kz_tile);
    void (*jump)(const kz_jump_pass *, kz_tile);
} kz_tile_passes;

#ifdef KZ_MANAGE_TILE
void KZ_PATH_TILE(const kz_path_pass *pass, kz_tile tile);
void KZ_MAP_BARRIERS(const kz_barrier_mapping *mapping, size_t first_item, size_t end);
void KZ_MANAGE_TILE(const kz_management_pass *pass, kz_tile tile);
void KZ_JUMP_TILE(const kz_jump_pass *pass, kz_tile tile);
void KZ_MOVE_TILE(const kz_move_pass *pass, kz_tile tile);
#endif

extern const kz_tile_passes kz_tile_passes_baseline, kz_tile_passes_avx2, kz_tile_passes_avx512;

typedef struct {
    kz_backend backend;
    int threads;
    uint8_t interrupt;
    const kz_tile_passes *passes;
    struct kz_xorwow_skips *skips; /* made when first needed */
} kz_cpu;

kz_backend *kz_cpu_open(const kz_backend_options *options);

/* Fewer than the back end has, where the map is too small to repay waking them. */
int kz_cpu_threads(const kz_backend *backend, const kz_shape *shape);

/* Fills in the back end's memory functions. */
void kz_cpu_set_memory_functions(kz_backend *backend);

void kz_cpu_seed_xorwow(kz_backend *backend, const kz_shape *shape, uint64_t seed,
                        uint32_t replicate, uint32_t *planes);
void kz_cpu_expand(kz_backend *backend, const kz_expansion *pass);
void kz_cpu_fourier(kz_backend *backend, const kz_fourier *pass);
void kz_cpu_window(kz_backend *backend, const kz_window *window);
