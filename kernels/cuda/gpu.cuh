/* What the parts of the CUDA back end share. */
#pragma once

#include "kernels/backend.h"

#include <cuda_runtime.h>

namespace kudzu {

constexpr int WARP = 32, WARPS = 8, THREADS = WARP * WARPS;
constexpr unsigned ALL_LANES = 0xFFFFFFFFU;

constexpr size_t STAGING_BYTES = 4096, MAX_PASS_BYTES = 4096;

/* A pass and the kernel that runs it, in two forms: for one run, and for a batch of runs. */
struct Launch {
    const void *single, *batched;
    unsigned blocks, fewest_blocks;
    size_t shared_bytes;
    const void *pass;
    size_t pass_bytes;
};

struct Gpu : kz_backend {
    int device, multiprocessors;
    cudaStream_t stream;
    void (*submit)(Gpu *, const Launch &);
    char *staging; /* STAGING_BYTES of pinned memory, where small downloads arrive soonest */
    struct Strips *strips;
    struct Fourier *transforms;
};

inline Gpu *gpu_of(kz_backend *backend) {
    return static_cast<Gpu *>(backend);
}

/* Keeps the first failure. */
bool check(Gpu *gpu, cudaError_t status, const char *doing);

/* False after a failure. Makes the device the calling thread's, since any thread may call. */
bool ready(Gpu *gpu);

void set_memory_functions(Gpu *gpu);
void *begin_strip(kz_backend *backend, void *to, size_t bytes);
void send_strip(kz_backend *backend, void *to, size_t bytes);
void close_strips(Gpu *gpu);
void open_fourier(Gpu *gpu);
void close_fourier(Gpu *gpu);

kz_backend *open_context(kz_backend *backend);
kz_context_counts useful_contexts(kz_backend *backend, const kz_shape *shape);

void seed_xorwow(kz_backend *backend, const kz_shape *shape, uint64_t seed, uint32_t replicate,
                 uint32_t *planes);
void update(kz_backend *backend, const kz_update *pass);
bool update_occupancy_fast(kz_backend *backend,
                           const kz_update *pass); /* false if it does not suit */
void each_cell(kz_backend *backend, const kz_cell_pass *pass);
void jump(kz_backend *backend, const kz_jump_pass *pass);
void move(kz_backend *backend, const kz_move_pass *pass);
void manage(kz_backend *backend, const kz_management_pass *pass);
void map_barriers(kz_backend *backend, const kz_barrier_mapping *mapping);
void add_paths(kz_backend *backend, const kz_path_pass *pass);
void measure(kz_backend *backend, const kz_measure *pass);
void window(kz_backend *backend, const kz_window *pass);
void downsample(kz_backend *backend, const kz_downsample *pass);
void expand(kz_backend *backend, const kz_expansion *pass);

} // namespace kudzu
