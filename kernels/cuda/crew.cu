#include "kernels/cuda/crew.cuh"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

namespace kudzu {

struct Crew {
    int device;
    cudaStream_t stream;
    std::deque<Desk> desks;
    std::vector<Desk *> vacant;
    std::vector<char *> host_slabs, mirror_slabs;

    std::mutex lock;
    std::vector<Desk *> waiting;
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

struct Copying {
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
    launch<Copying>(backend, copy,
                    std::min<size_t>(blocks_for(copy.bytes * copy.rows, 16 << 10), 256));
}

struct Fetch {
    const uint4 *host[MOST_TOGETHER / 2];
    uint4 *mirror[MOST_TOGETHER / 2];
    unsigned words[MOST_TOGETHER / 2];
};

static __global__ void fetch(const __grid_constant__ Fetch list) {
    for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < list.words[blockIdx.y];
         i += gridDim.x * THREADS)
        list.mirror[blockIdx.y][i] = list.host[blockIdx.y][i];
}

static cudaError_t fetch_desks(Crew *crew, const std::vector<Desk *> &desks) {
    cudaError_t status = cudaSuccess;
    for (size_t next = 0; status == cudaSuccess && next < desks.size();) {
        Fetch list = {};
        unsigned count = 0;
        for (; count < std::size(list.words) && next < desks.size(); count++, next++) {
            list.host[count] = reinterpret_cast<uint4 *>(desks[next]->host);
            list.mirror[count] = reinterpret_cast<uint4 *>(desks[next]->mirror);
            list.words[count] = desks[next]->used / sizeof(uint4);
        }
        void *arguments[] = {&list};
        status = cudaLaunchKernel(fetch, dim3(4, count), THREADS, arguments, 0, crew->stream);
    }
    return status;
}

/* The desk with most left to do picks each kernel, which keeps unlike queues in step. */
static cudaError_t run_together(Crew *crew, const std::vector<Desk *> &desks) {
    cudaError_t status = cudaSetDevice(crew->device);
    if (status == cudaSuccess)
        status = fetch_desks(crew, desks);
    size_t left[MOST_TOGETHER];
    for (size_t i = 0; i < desks.size(); i++)
        left[i] = desks[i]->queue.size();
    while (status == cudaSuccess) {
        size_t slowest = std::max_element(left, left + desks.size()) - left;
        if (left[slowest] == 0)
            return cudaStreamSynchronize(crew->stream);
        Launch shared = desks[slowest]->queue.end()[-ptrdiff_t(left[slowest])];
        PassList list = {};
        unsigned count = 0;
        for (size_t i = 0; i < desks.size(); i++) {
            const Launch *next = desks[i]->queue.data() + desks[i]->queue.size() - left[i];
            if (left[i] == 0 || next->together != shared.together)
                continue;
            left[i]--;
            list.passes[count++] = next->pass;
            shared.blocks = std::max(shared.blocks, next->blocks);
            shared.shared_bytes = std::max(shared.shared_bytes, next->shared_bytes);
        }
        void *arguments[] = {&list};
        status = cudaLaunchKernel(shared.together, dim3(shared.blocks, count), THREADS, arguments,
                                  shared.shared_bytes, crew->stream);
    }
    return status;
}

static void run_batch(Crew *crew, Desk *leader) {
    std::vector<Desk *> batch;
    std::unique_lock<std::mutex> guard(crew->lock);
    batch.swap(crew->waiting);
    guard.unlock();
    cudaError_t status = run_together(crew, batch);
    guard.lock();
    crew->running = !crew->waiting.empty();
    if (crew->running)
        sem_post(&crew->waiting[0]->bell);
    guard.unlock();
    std::iter_swap(batch.begin(), std::find(batch.begin(), batch.end(), leader));
    for (size_t i = 0; i < batch.size(); i++) {
        batch[i]->status = status;
        batch[i]->served = true;
        for (size_t child = 0; child < 2; child++)
            batch[i]->to_wake[child] =
                2 * i + child + 1 < batch.size() ? batch[2 * i + child + 1] : nullptr;
    }
}

/* Whoever finds the GPU idle runs all that wait. Meanwhile the next batch gathers by itself. */
cudaError_t run_queue(Crew *crew, Desk *desk) {
    std::unique_lock<std::mutex> guard(crew->lock);
    desk->served = false;
    crew->waiting.push_back(desk);
    bool must_wait = std::exchange(crew->running, true);
    guard.unlock();
    while (must_wait && sem_wait(&desk->bell) != 0)
        continue;
    if (!desk->served)
        run_batch(crew, desk);
    for (Desk *next : desk->to_wake)
        if (next)
            sem_post(&next->bell);
    return desk->status;
}

/* Pinning memory is slow, so desks come several at a time. */
static bool add_desks(Gpu *gpu) {
    constexpr size_t COUNT = 16;
    Crew *crew = gpu->crew;
    char *host = nullptr;
    char *mirror = nullptr;
    if (!ready(gpu) || !check(gpu, cudaMallocHost(&host, COUNT * Desk::BYTES), "pinning memory"))
        return false;
    crew->host_slabs.push_back(host);
    if (!check(gpu, cudaMalloc(&mirror, COUNT * Desk::BYTES), "allocating"))
        return false;
    crew->mirror_slabs.push_back(mirror);
    for (size_t at = 0; at < COUNT * Desk::BYTES; at += Desk::BYTES) {
        Desk &desk = crew->desks.emplace_back();
        desk.host = host + at;
        desk.mirror = mirror + at;
        sem_init(&desk.bell, 0, 0);
        crew->vacant.push_back(&desk);
    }
    return true;
}

Desk *take_desk(Gpu *gpu) {
    if (!gpu->crew) {
        gpu->crew = new Crew{};
        gpu->crew->device = gpu->device;
        gpu->crew->stream = gpu->stream;
    }
    Crew *crew = gpu->crew;
    if (crew->vacant.empty() && (crew->desks.size() >= MOST_TOGETHER || !add_desks(gpu)))
        return nullptr;
    Desk *desk = crew->vacant.back();
    crew->vacant.pop_back();
    return desk;
}

void leave_desk(Crew *crew, Desk *desk) {
    crew->vacant.push_back(desk);
}

void dismiss(Gpu *gpu) {
    if (!gpu->crew)
        return;
    for (char *slab : gpu->crew->host_slabs)
        check(gpu, cudaFreeHost(slab), "closing");
    for (char *slab : gpu->crew->mirror_slabs)
        check(gpu, cudaFree(slab), "closing");
    for (Desk &desk : gpu->crew->desks)
        sem_destroy(&desk.bell);
    delete gpu->crew;
}

} // namespace kudzu
