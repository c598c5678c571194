#include "kernels/cuda/launch_batcher.cuh"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

namespace kudzu {

struct LaunchBatcher {
    int device;
    cudaStream_t stream;
    std::deque<CommandQueue> queues;
    std::vector<CommandQueue *> unused;
    std::vector<char *> host_slabs, device_slabs;

    std::mutex lock;
    std::vector<CommandQueue *> waiting;
    bool running;
};

template <class Word> static __device__ void copy_words(const Copy &copy) {
    size_t words = copy.bytes / sizeof(Word);
    for (size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x; i < words * copy.rows;
         i += size_t(gridDim.x) * THREADS) {
        size_t row = copy.rows > 1 ? i / words : 0;
        size_t word = i - row * words;
        reinterpret_cast<Word *>(copy.to + row * copy.to_pitch)[word] =
            copy.from ? reinterpret_cast<const Word *>(copy.from + row * copy.from_pitch)[word]
                      : Word{};
    }
}

struct CopyKernel {
    using Pass = Copy;
    static constexpr int RESIDENT = 4;

    static __device__ void run(const Copy &copy) {
        size_t bits =
            size_t(copy.to) | size_t(copy.from) | copy.to_pitch | copy.from_pitch | copy.bytes;
        if (bits % sizeof(uint4) == 0)
            copy_words<uint4>(copy);
        else if (bits % sizeof(uint64_t) == 0)
            copy_words<uint64_t>(copy);
        else
            copy_words<char>(copy);
    }
};

void queue_copy(kz_backend *backend, const Copy &copy) {
    launch<CopyKernel>(backend, copy,
                       std::min<size_t>(blocks_for(copy.bytes * copy.rows, 16 << 10), 256));
}

struct Fetch {
    const uint4 *host[MAX_BATCH / 2];
    uint4 *device[MAX_BATCH / 2];
    unsigned words[MAX_BATCH / 2];
};

static __global__ void fetch(const __grid_constant__ Fetch list) {
    for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < list.words[blockIdx.y];
         i += gridDim.x * THREADS)
        list.device[blockIdx.y][i] = list.host[blockIdx.y][i];
}

static cudaError_t fetch_command_queues(LaunchBatcher *batcher,
                                        const std::vector<CommandQueue *> &queues) {
    cudaError_t status = cudaSuccess;
    for (size_t next = 0; status == cudaSuccess && next < queues.size();) {
        Fetch list = {};
        unsigned count = 0;
        for (; count < std::size(list.words) && next < queues.size(); count++, next++) {
            list.host[count] = reinterpret_cast<uint4 *>(queues[next]->host);
            list.device[count] = reinterpret_cast<uint4 *>(queues[next]->device);
            list.words[count] = queues[next]->used / sizeof(uint4);
        }
        void *arguments[] = {&list};
        status = cudaLaunchKernel(fetch, dim3(4, count), THREADS, arguments, 0, batcher->stream);
    }
    return status;
}

/* The queue with most launches left picks each kernel, which keeps differing queues in step. */
static cudaError_t launch_batch(LaunchBatcher *batcher, const std::vector<CommandQueue *> &queues) {
    cudaError_t status = cudaSetDevice(batcher->device);
    if (status == cudaSuccess)
        status = fetch_command_queues(batcher, queues);
    size_t left[MAX_BATCH];
    for (size_t i = 0; i < queues.size(); i++)
        left[i] = queues[i]->launches.size();
    while (status == cudaSuccess) {
        size_t slowest = std::max_element(left, left + queues.size()) - left;
        if (left[slowest] == 0)
            return cudaStreamSynchronize(batcher->stream);
        Launch shared = queues[slowest]->launches.end()[-ptrdiff_t(left[slowest])];
        PassList list = {};
        unsigned count = 0;
        for (size_t i = 0; i < queues.size(); i++) {
            const Launch *next = queues[i]->launches.data() + queues[i]->launches.size() - left[i];
            if (left[i] == 0 || next->batched != shared.batched)
                continue;
            left[i]--;
            list.passes[count++] = next->pass;
            shared.blocks = std::max(shared.blocks, next->blocks);
            shared.shared_bytes = std::max(shared.shared_bytes, next->shared_bytes);
        }
        void *arguments[] = {&list};
        status = cudaLaunchKernel(shared.batched, dim3(shared.blocks, count), THREADS, arguments,
                                  shared.shared_bytes, batcher->stream);
    }
    return status;
}

static void run_batch(LaunchBatcher *batcher, CommandQueue *leader) {
    std::vector<CommandQueue *> batch;
    std::unique_lock<std::mutex> guard(batcher->lock);
    batch.swap(batcher->waiting);
    guard.unlock();
    cudaError_t status = launch_batch(batcher, batch);
    guard.lock();
    batcher->running = !batcher->waiting.empty();
    if (batcher->running)
        sem_post(&batcher->waiting[0]->semaphore);
    guard.unlock();
    std::iter_swap(batch.begin(), std::find(batch.begin(), batch.end(), leader));
    for (size_t i = 0; i < batch.size(); i++) {
        batch[i]->status = status;
        batch[i]->done = true;
        for (size_t child = 0; child < 2; child++)
            batch[i]->to_wake[child] =
                2 * i + child + 1 < batch.size() ? batch[2 * i + child + 1] : nullptr;
    }
}

/* The thread that finds the GPU idle runs every waiting queue. Those that arrive meanwhile form the
 * next batch. */
cudaError_t run_queue(LaunchBatcher *batcher, CommandQueue *queue) {
    std::unique_lock<std::mutex> guard(batcher->lock);
    queue->done = false;
    batcher->waiting.push_back(queue);
    bool must_wait = std::exchange(batcher->running, true);
    guard.unlock();
    while (must_wait && sem_wait(&queue->semaphore) != 0)
        continue;
    if (!queue->done)
        run_batch(batcher, queue);
    for (CommandQueue *next : queue->to_wake)
        if (next)
            sem_post(&next->semaphore);
    return queue->status;
}

/* Pinning memory is slow, so command queues come several at a time. */
static bool add_command_queues(Gpu *gpu) {
    constexpr size_t COUNT = 16;
    LaunchBatcher *batcher = gpu->batcher;
    char *host = nullptr;
    char *device = nullptr;
    if (!ready(gpu) ||
        !check(gpu, cudaMallocHost(&host, COUNT * CommandQueue::BYTES), "pinning memory"))
        return false;
    batcher->host_slabs.push_back(host);
    if (!check(gpu, cudaMalloc(&device, COUNT * CommandQueue::BYTES), "allocating"))
        return false;
    batcher->device_slabs.push_back(device);
    for (size_t at = 0; at < COUNT * CommandQueue::BYTES; at += CommandQueue::BYTES) {
        CommandQueue &queue = batcher->queues.emplace_back();
        queue.host = host + at;
        queue.device = device + at;
        sem_init(&queue.semaphore, 0, 0);
        batcher->unused.push_back(&queue);
    }
    return true;
}

CommandQueue *acquire_command_queue(Gpu *gpu) {
    if (!gpu->batcher) {
        gpu->batcher = new LaunchBatcher{};
        gpu->batcher->device = gpu->device;
        gpu->batcher->stream = gpu->stream;
    }
    LaunchBatcher *batcher = gpu->batcher;
    if (batcher->unused.empty() &&
        (batcher->queues.size() >= MAX_BATCH || !add_command_queues(gpu)))
        return nullptr;
    CommandQueue *queue = batcher->unused.back();
    batcher->unused.pop_back();
    return queue;
}

void release_command_queue(LaunchBatcher *batcher, CommandQueue *queue) {
    batcher->unused.push_back(queue);
}

void close_batcher(Gpu *gpu) {
    if (!gpu->batcher)
        return;
    for (char *slab : gpu->batcher->host_slabs)
        check(gpu, cudaFreeHost(slab), "closing");
    for (char *slab : gpu->batcher->device_slabs)
        check(gpu, cudaFree(slab), "closing");
    for (CommandQueue &queue : gpu->batcher->queues)
        sem_destroy(&queue.semaphore);
    delete gpu->batcher;
}

} // namespace kudzu
