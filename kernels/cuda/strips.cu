/* Large maps go to the GPU through two strips of pinned memory: the host fills one while the other
 * is copied. */
#include "kernels/cuda/gpu.cuh"

namespace kudzu {

constexpr size_t STRIP_BYTES = 5 << 20;

struct Strips {
    char *memory;
    cudaEvent_t copied[2];
    int next;
};

static bool open_strips(Gpu *gpu) {
    Strips *strips = gpu->strips = new Strips{};
    bool ok = check(gpu, cudaMallocHost(&strips->memory, 2 * STRIP_BYTES), "pinning memory");
    for (cudaEvent_t &event : strips->copied)
        ok = ok && check(gpu, cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
                         "making an event");
    return ok;
}

void *begin_strip(kz_backend *backend, void *, size_t bytes) {
    Gpu *gpu = gpu_of(backend);
    if (backend != backend->root || bytes > STRIP_BYTES || !ready(gpu) ||
        (!gpu->strips && !open_strips(gpu)))
        return nullptr;
    Strips *strips = gpu->strips;
    check(gpu, cudaEventSynchronize(strips->copied[strips->next]), "running kernels");
    return strips->memory + strips->next * STRIP_BYTES;
}

void send_strip(kz_backend *backend, void *to, size_t bytes) {
    Gpu *gpu = gpu_of(backend);
    Strips *strips = gpu->strips;
    const char *from = strips->memory + strips->next * STRIP_BYTES;
    if (ready(gpu) &&
        check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, gpu->stream),
              "copying"))
        check(gpu, cudaEventRecord(strips->copied[strips->next], gpu->stream), "copying");
    strips->next ^= 1;
}

void close_strips(Gpu *gpu) {
    if (!gpu->strips)
        return;
    check(gpu, cudaStreamSynchronize(gpu->stream), "closing");
    for (cudaEvent_t event : gpu->strips->copied)
        if (event)
            check(gpu, cudaEventDestroy(event), "closing");
    check(gpu, cudaFreeHost(gpu->strips->memory), "closing");
    delete gpu->strips;
}

} // namespace kudzu
