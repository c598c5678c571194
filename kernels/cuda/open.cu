/* Opens a GPU, and checks every call to it. */
#include "kernels/cuda/open.h"

#include "kernels/cuda/gpu.cuh"

#include <cstdio>
#include <new>

namespace kudzu {

bool check(Gpu *gpu, cudaError_t status, const char *doing) {
    if (status != cudaSuccess && !gpu->failure[0])
        snprintf(gpu->failure, sizeof gpu->failure, "%s while %s", cudaGetErrorString(status),
                 doing);
    return status == cudaSuccess;
}

bool ready(Gpu *gpu) {
    return !gpu->failure[0] && check(gpu, cudaSetDevice(gpu->device), "choosing the GPU");
}

static void submit(Gpu *gpu, const Launch &launch) {
    void *arguments[] = {const_cast<void *>(launch.pass)};
    if (ready(gpu))
        check(gpu,
              cudaLaunchKernel(launch.single, launch.blocks, THREADS, arguments,
                               launch.shared_bytes, gpu->stream),
              "starting a kernel");
}

static void finish(kz_backend *backend) {
    Gpu *gpu = gpu_of(backend);
    if (ready(gpu))
        check(gpu, cudaStreamSynchronize(gpu->stream), "running kernels");
}

static void close(kz_backend *backend) {
    Gpu *gpu = gpu_of(backend);
    close_fourier(gpu);
    if (gpu->stream && check(gpu, cudaSetDevice(gpu->device), "closing")) {
        close_strips(gpu);
        check(gpu, cudaFreeHost(gpu->staging), "closing");
        check(gpu, cudaStreamDestroy(gpu->stream), "closing");
    }
    delete gpu;
}

/* Fails to load on a card that this build has no code for. */
static __global__ void probe() {
}

static bool start(Gpu *gpu, int neighbours) {
    int count = 0;
    if (!check(gpu, cudaGetDeviceCount(&count), "looking for a GPU"))
        return false;
    if (gpu->device < 0 || gpu->device >= count) {
        snprintf(gpu->failure, sizeof gpu->failure, "there is no GPU %d; they are numbered 0 to %d",
                 gpu->device, count - 1);
        return false;
    }
    gpu->device = (gpu->device + neighbours) % count;
    cudaDeviceProp card;
    cudaFuncAttributes attributes;
    if (!ready(gpu) || !check(gpu, cudaGetDeviceProperties(&card, gpu->device), "asking the GPU") ||
        !check(gpu, cudaFuncGetAttributes(&attributes, probe), "loading kernels"))
        return false;
    snprintf(gpu->hardware, sizeof gpu->hardware, "%.100s", card.name);
    gpu->multiprocessors = card.multiProcessorCount;
    if (!check(gpu, cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking),
               "opening a stream") ||
        !check(gpu, cudaMallocHost(&gpu->staging, STAGING_BYTES + 1), "pinning memory"))
        return false;
    /* Pinned, so that a running kernel can read it. */
    gpu->interrupt = reinterpret_cast<uint8_t *>(gpu->staging + STAGING_BYTES);
    *gpu->interrupt = 0;
    return true;
}

} // namespace kudzu

kz_backend *kz_cuda_open(int device, int neighbours, char *why, size_t why_size) {
    using namespace kudzu;
    /* The runtime reports a missing driver as one that is too old. */
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        snprintf(why, why_size, "no NVIDIA driver was found");
        return nullptr;
    }
    Gpu *gpu = new (std::nothrow) Gpu{};
    if (!gpu) {
        snprintf(why, why_size, "out of memory");
        return nullptr;
    }
    gpu->kind = KZ_BACKEND_CUDA;
    gpu->name = "cuda";
    gpu->root = gpu;
    gpu->device = device;
    gpu->submit = submit;
    gpu->close = close;
    gpu->finish = finish;
    gpu->open_context = open_context;
    gpu->useful_contexts = useful_contexts;
    gpu->seed_xorwow = seed_xorwow;
    gpu->update = update;
    gpu->each_cell = each_cell;
    gpu->jump = jump;
    gpu->move = move;
    gpu->manage = manage;
    gpu->map_barriers = map_barriers;
    gpu->add_paths = add_paths;
    gpu->measure = measure;
    gpu->window = window;
    gpu->downsample = downsample;
    gpu->expand = expand;
    set_memory_functions(gpu);
    open_fourier(gpu);
    if (start(gpu, neighbours))
        return gpu;
    snprintf(why, why_size, "%s", gpu->failure);
    close(gpu);
    return nullptr;
}
