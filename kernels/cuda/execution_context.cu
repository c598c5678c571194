/* An execution context of the CUDA back end: it records its launches in a command queue, and runs
 * them only when it must wait for a result. */
#include "kernels/cuda/launch_batcher.cuh"
#include "kernels/model/core/tiles.h"

#include <algorithm>
#include <map>

namespace kudzu {

struct ExecutionContext : Gpu {
    Gpu direct; /* for what is too large for the command queue */
    CommandQueue *queue;
    /* A study makes and frees many similar runs, which cudaMalloc would serialise. */
    std::multimap<size_t, void *> free_blocks;
};

static ExecutionContext *context_of(kz_backend *backend) {
    return static_cast<ExecutionContext *>(backend);
}

static void finish(kz_backend *backend) {
    ExecutionContext *self = context_of(backend);
    if (!self->failure[0] && !self->queue->launches.empty())
        check(self, run_queue(self->batcher, self->queue), "running kernels");
    self->queue->launches.clear();
    self->queue->used = 0;
}

static size_t aligned(size_t bytes) {
    return blocks_for(bytes, sizeof(uint4)) * sizeof(uint4);
}

/* Where the bytes start on the command queue. Room is left for a pass that refers to them. */
static size_t reserve(ExecutionContext *self, size_t bytes, size_t following) {
    if (self->queue->used + aligned(bytes) + aligned(following) > CommandQueue::BYTES)
        finish(self);
    self->queue->used += aligned(bytes);
    return self->queue->used - aligned(bytes);
}

static void submit(Gpu *gpu, const Launch &launch) {
    CommandQueue *queue = context_of(gpu)->queue;
    size_t at = reserve(context_of(gpu), launch.pass_bytes, 0);
    memcpy(queue->host + at, launch.pass, launch.pass_bytes);
    queue->launches.push_back(launch);
    queue->launches.back().pass = queue->device + at;
}

static void clear(kz_backend *backend, void *memory, size_t bytes) {
    queue_copy(backend, {static_cast<char *>(memory), nullptr, 0, 0, bytes, 1});
}

static void copy(kz_backend *backend, void *to, const void *from, size_t bytes) {
    queue_copy(backend, {static_cast<char *>(to), static_cast<const char *>(from), 0, 0, bytes, 1});
}

static bool fits_command_queue(size_t bytes) {
    return bytes <= CommandQueue::BYTES - 4096;
}

static void pass_on_failure(ExecutionContext *self) {
    if (!self->failure[0])
        memcpy(self->failure, self->direct.failure, sizeof self->failure);
}

static void upload(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                   size_t from_pitch, size_t bytes, size_t rows) {
    ExecutionContext *self = context_of(backend);
    if (!fits_command_queue(bytes * rows)) {
        finish(self);
        if (!self->failure[0])
            self->direct.upload(&self->direct, to, to_pitch, from, from_pitch, bytes, rows);
        return pass_on_failure(self);
    }
    size_t at = reserve(self, bytes * rows, sizeof(Copy));
    for (size_t row = 0; bytes > 0 && row < rows; row++)
        memcpy(self->queue->host + at + row * bytes,
               static_cast<const char *>(from) + row * from_pitch, bytes);
    queue_copy(self,
               {static_cast<char *>(to), self->queue->device + at, to_pitch, bytes, bytes, rows});
}

static void download(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                     size_t from_pitch, size_t bytes, size_t rows) {
    ExecutionContext *self = context_of(backend);
    if (!fits_command_queue(bytes * rows)) {
        finish(self);
        if (!self->failure[0])
            self->direct.download(&self->direct, to, to_pitch, from, from_pitch, bytes, rows);
        return pass_on_failure(self);
    }
    char *staged = self->queue->host + reserve(self, bytes * rows, sizeof(Copy));
    queue_copy(self, {staged, static_cast<const char *>(from), bytes, from_pitch, bytes, rows});
    finish(self);
    for (size_t row = 0; !self->failure[0] && bytes > 0 && row < rows; row++)
        memcpy(static_cast<char *>(to) + row * to_pitch, staged + row * bytes, bytes);
}

static void fourier(kz_backend *backend, const kz_fourier *pass) {
    ExecutionContext *self = context_of(backend);
    finish(self);
    if (!self->failure[0])
        self->direct.fourier(&self->direct, pass);
    pass_on_failure(self);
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
    if (self->failure[0])
        return nullptr;
    if (auto found = self->free_blocks.find(size_class(bytes)); found != self->free_blocks.end()) {
        memory = found->second;
        self->free_blocks.erase(found);
    } else if (!ready(self) || !check(self, cudaMalloc(&memory, size_class(bytes)), "allocating")) {
        return nullptr;
    }
    self->bytes_in_use += bytes;
    clear(self, memory, aligned(bytes));
    return memory;
}

static void release(kz_backend *backend, void *memory, size_t bytes) {
    if (!memory)
        return;
    context_of(backend)->free_blocks.emplace(size_class(bytes), memory);
    backend->bytes_in_use -= bytes;
}

static void close(kz_backend *backend) {
    ExecutionContext *self = context_of(backend);
    finish(self);
    for (auto [bytes, memory] : self->free_blocks)
        self->direct.release(&self->direct, memory, 0);
    release_command_queue(self->batcher, self->queue);
    delete self;
}

kz_backend *open_context(kz_backend *backend) {
    Gpu *gpu = gpu_of(backend);
    CommandQueue *queue = acquire_command_queue(gpu);
    if (!queue)
        return nullptr;
    ExecutionContext *self = new ExecutionContext{*gpu, *gpu, queue, {}};
    self->bytes_in_use = 0;
    self->submit = submit;
    self->close = close;
    self->finish = finish;
    self->allocate = allocate;
    self->release = release;
    self->clear = clear;
    self->copy = copy;
    self->upload = upload;
    self->download = download;
    self->fourier = fourier;
    return self;
}

/* Enough for several waves of tiles, since half of the contexts are on the host at any time. */
int useful_contexts(kz_backend *backend, const kz_shape *shape) {
    int contexts = 32 * gpu_of(backend)->multiprocessors / kz_tile_count(shape);
    return contexts < 4 ? 1 : std::min(contexts, MAX_BATCH);
}

} // namespace kudzu
