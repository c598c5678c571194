/* The CUDA back end's memory. */
#include "kernels/cuda/copy.cuh"

#include <cstring>

namespace kudzu {

static size_t bytes_free(kz_backend *backend) {
    Gpu *gpu = gpu_of(backend);
    size_t available = 0;
    size_t total = 0;
    if (ready(gpu))
        check(gpu, cudaMemGetInfo(&available, &total), "asking for free memory");
    return available;
}

static void clear(kz_backend *backend, void *memory, size_t bytes) {
    Gpu *gpu = gpu_of(backend);
    if (ready(gpu))
        check(gpu, cudaMemsetAsync(memory, 0, bytes, gpu->stream), "clearing memory");
}

static void *allocate(kz_backend *backend, size_t bytes) {
    Gpu *gpu = gpu_of(backend);
    void *memory = nullptr;
    if (!ready(gpu) || !check(gpu, cudaMalloc(&memory, bytes > 0 ? bytes : 1), "allocating"))
        return nullptr;
    gpu->bytes_in_use += bytes;
    clear(gpu, memory, bytes);
    return memory;
}

/* Memory is given back after a failure too. */
static void release(kz_backend *backend, void *memory, size_t bytes) {
    Gpu *gpu = gpu_of(backend);
    if (!memory || !check(gpu, cudaSetDevice(gpu->device), "choosing the GPU"))
        return;
    check(gpu, cudaStreamSynchronize(gpu->stream), "running kernels");
    check(gpu, cudaFree(memory), "freeing memory");
    gpu->bytes_in_use -= bytes;
}

static void copy(kz_backend *backend, void *to, const void *from, size_t bytes) {
    Gpu *gpu = gpu_of(backend);
    if (ready(gpu))
        check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu->stream),
              "copying");
}

/* Waits, since the host's memory is the caller's again on return. */
template <cudaMemcpyKind direction>
static void transfer(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                     size_t from_pitch, size_t bytes, size_t rows) {
    Gpu *gpu = gpu_of(backend);
    if (!ready(gpu))
        return;
    bool whole = rows == 1 || (to_pitch == bytes && from_pitch == bytes);
    cudaError_t status = whole ? cudaMemcpyAsync(to, from, bytes * rows, direction, gpu->stream)
                               : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows,
                                                   direction, gpu->stream);
    if (check(gpu, status, "copying"))
        check(gpu, cudaStreamSynchronize(gpu->stream), "running kernels");
}

static void download(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                     size_t from_pitch, size_t bytes, size_t rows) {
    Gpu *gpu = gpu_of(backend);
    if (rows != 1 || bytes > STAGING_BYTES)
        return transfer<cudaMemcpyDeviceToHost>(gpu, to, to_pitch, from, from_pitch, bytes, rows);
    queue_copy(gpu, {gpu->staging, static_cast<const char *>(from), 0, 0, bytes, 1});
    gpu->finish(gpu);
    if (!gpu->failure[0])
        memcpy(to, gpu->staging, bytes);
}

void set_memory_functions(Gpu *gpu) {
    gpu->bytes_free = bytes_free;
    gpu->allocate = allocate;
    gpu->release = release;
    gpu->clear = clear;
    gpu->copy = copy;
    gpu->upload = transfer<cudaMemcpyHostToDevice>;
    gpu->download = download;
    gpu->begin_strip = begin_strip;
    gpu->send_strip = send_strip;
}

} // namespace kudzu
