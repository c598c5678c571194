/* An execution context of the CUDA back end: it leaves its passes in its thread's command queue,
 * where they wait for those of the thread's other runs. */
#include "kernels/coroutines.h"
#include "kernels/cuda/command_queue.cuh"
#include "kernels/cuda/copy.cuh"
#include "kernels/model/core/tiles.h"
#include "kernels/model/dispersal/fft_dispersal.h"

extern "C" {
#include "kernels/cpu/host.h"
}

#include <algorithm>
#include <map>
#include <memory>

namespace kudzu {

struct ExecutionContext : Gpu {
    std::shared_ptr<CommandQueue> queue;
    Commands commands;
    std::vector<Copy> copies; /* the last of the commands, which are independent of each other */
    /* Only this context's passes are sure to come after those that used the memory. */
    std::multimap<size_t, void *> free_blocks;
};

static ExecutionContext *context_of(kz_backend *backend) {
    return static_cast<ExecutionContext *>(backend);
}

/* False if the context or its queue has failed. */
static bool is_sound(ExecutionContext *self) {
    if (!self->failure[0] && self->queue->gpu.failure[0])
        memcpy(self->failure, self->queue->gpu.failure, sizeof self->failure);
    return !self->failure[0];
}

static void finish(kz_backend *backend) {
    context_of(backend)->queue->finish();
    is_sound(context_of(backend));
}

static void begin_step(kz_backend *backend) {
    constexpr size_t LONG_ENOUGH = 64;
    ExecutionContext *self = context_of(backend);
    if (self->commands.size() < LONG_ENOUGH)
        return;
    kz_yield();
    if (!self->commands.empty())
        self->queue->launch_all();
}

static void submit(Gpu *gpu, const Launch &launch) {
    ExecutionContext *self = context_of(gpu);
    if (is_sound(self))
        self->queue->add(self->commands, launch);
}

static void fourier(kz_backend *backend, const kz_fourier *pass) {
    submit(gpu_of(backend), {nullptr, nullptr, 0, 0, 0, pass, sizeof *pass});
}

static bool conflict(const Copy &first, const Copy &second) {
    auto end = [](const Copy &copy, const char *start, size_t pitch) {
        return uintptr_t(start) + (start ? (copy.rows - 1) * pitch + copy.bytes : 0);
    };
    auto writes_into = [&](const Copy &writer, const Copy &other, const char *start, size_t pitch) {
        return uintptr_t(writer.to) < end(other, start, pitch) &&
               uintptr_t(start) < end(writer, writer.to, writer.to_pitch);
    };
    return writes_into(first, second, second.to, second.to_pitch) ||
           writes_into(first, second, second.from, second.from_pitch) ||
           writes_into(second, first, first.from, first.from_pitch);
}

/* A run is set up by dozens of small copies in a row, and most can share a launch. */
static void add_copy(ExecutionContext *self, const Copy &copy) {
    constexpr size_t MOST = 32;
    Commands &commands = self->commands;
    std::vector<Copy> &copies = self->copies;
    if (copy.bytes * copy.rows == 0)
        return;
    queue_copy(self, copy);
    if (!is_sound(self))
        return;
    if (commands.size() == 1 || commands.end()[-2].launch.batched != commands.back().launch.batched)
        copies.clear();
    /* New memory is cleared, and then often filled at once. */
    if (!copies.empty() && copies.back().to == copy.to && !copies.back().from && copy.rows == 1 &&
        copies.back().bytes <= copy.bytes) {
        copies.pop_back();
        commands.erase(commands.end() - 2);
    }
    if (copies.size() == MOST || std::any_of(copies.begin(), copies.end(), [&](const Copy &other) {
            return conflict(other, copy);
        }))
        copies.clear();
    commands.back().independent = !copies.empty();
    copies.push_back(copy);
}

static void clear(kz_backend *backend, void *memory, size_t bytes) {
    add_copy(context_of(backend), {static_cast<char *>(memory), nullptr, 0, 0, bytes, 1});
}

static void copy(kz_backend *backend, void *to, const void *from, size_t bytes) {
    add_copy(context_of(backend),
             {static_cast<char *>(to), static_cast<const char *>(from), 0, 0, bytes, 1});
}

/* For what is too large for the queue. The thread's other runs keep their place in the batch. */
static Gpu *bypass_queue(ExecutionContext *self) {
    self->queue->launch_only(self->commands);
    return &self->queue->gpu;
}

static void upload(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                   size_t from_pitch, size_t bytes, size_t rows) {
    ExecutionContext *self = context_of(backend);
    if (!is_sound(self) || bytes * rows == 0)
        return;
    if (!self->queue->has_room_for(bytes * rows)) {
        Gpu *direct = bypass_queue(self);
        direct->upload(direct, to, to_pitch, from, from_pitch, bytes, rows);
        is_sound(self);
        return;
    }
    CommandQueue::Staged staged = self->queue->stage(bytes * rows);
    for (size_t row = 0; row < rows; row++)
        memcpy(staged.host + row * bytes, static_cast<const char *>(from) + row * from_pitch,
               bytes);
    add_copy(self, {static_cast<char *>(to), staged.device, to_pitch, bytes, bytes, rows});
}

static void download(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                     size_t from_pitch, size_t bytes, size_t rows) {
    ExecutionContext *self = context_of(backend);
    if (!is_sound(self) || bytes * rows == 0)
        return;
    if (self->queue->has_room_for(bytes * rows)) {
        char *staged = self->queue->stage(bytes * rows).host;
        add_copy(self, {staged, static_cast<const char *>(from), bytes, from_pitch, bytes, rows});
        self->queue->wait_for({static_cast<char *>(to), staged, to_pitch, bytes, rows});
    } else {
        Gpu *direct = bypass_queue(self);
        direct->download(direct, to, to_pitch, from, from_pitch, bytes, rows);
    }
    is_sound(self);
}

/* Up to a quarter more, so that tables of nearly the same size can reuse each other's memory. */
static size_t size_class(size_t bytes) {
    size_t step = 256;
    while (8 * step <= bytes)
        step *= 2;
    return std::max<size_t>(blocks_for(bytes, step), 1) * step;
}

static void *allocate(kz_backend *backend, size_t bytes) {
    ExecutionContext *self = context_of(backend);
    void *memory = nullptr;
    if (!is_sound(self))
        return nullptr;
    if (auto found = self->free_blocks.find(size_class(bytes)); found != self->free_blocks.end()) {
        memory = found->second;
        self->free_blocks.erase(found);
    } else if (!(memory = self->queue->slabs.take(self, size_class(bytes)))) {
        return nullptr;
    }
    self->bytes_in_use += bytes;
    clear(self, memory, bytes);
    return memory;
}

static void release(kz_backend *backend, void *memory, size_t bytes) {
    if (!memory)
        return;
    context_of(backend)->free_blocks.emplace(size_class(bytes), memory);
    backend->bytes_in_use -= bytes;
}

static void close(kz_backend *backend) {
    finish(backend);
    delete context_of(backend);
}

static kz_backend *open_beside(kz_backend *backend);

static kz_backend *open_in(const std::shared_ptr<CommandQueue> &queue) {
    auto *self = new ExecutionContext{queue->gpu, queue, {}, {}, {}};
    queue->contexts++;
    self->bytes_in_use = 0;
    self->submit = submit;
    self->close = close;
    self->finish = finish;
    self->begin_step = begin_step;
    self->open_context = open_beside;
    self->allocate = allocate;
    self->release = release;
    self->clear = clear;
    self->copy = copy;
    self->upload = upload;
    self->download = download;
    self->fourier = fourier;
    return self;
}

static kz_backend *open_beside(kz_backend *backend) {
    return open_in(context_of(backend)->queue);
}

kz_backend *open_context(kz_backend *backend) {
    return open_in(std::make_shared<CommandQueue>(*gpu_of(backend)));
}

/* Most tiles of most maps are skipped, so it takes many to fill the GPU. A launch costs the host as
 * much as several passes do, and threads launch one at a time, so each should have many runs. */
kz_context_counts useful_contexts(kz_backend *backend, const kz_shape *shape) {
    /* Tiles are counted for each multiprocessor. */
    constexpr int TILES = 256, TILES_PER_THREAD = 32, MOST_PER_THREAD = 128;
    int tiles = kz_tile_count(shape);
    int multiprocessors = gpu_of(backend)->multiprocessors;
    int per_thread = std::clamp(TILES_PER_THREAD * multiprocessors / tiles, 1, MOST_PER_THREAD);
    int contexts = TILES * multiprocessors / tiles;
    if (contexts < 4)
        return {1, 1};
    int threads = std::min<int>(kz_host_threads(), blocks_for(contexts, per_thread));
    return {std::min(contexts, threads * MOST_PER_THREAD), threads};
}

} // namespace kudzu
