/* Runs the queued passes of many execution contexts together: passes that use the same kernel
 * become one launch, whatever their parameters. */
#pragma once

#include "kernels/cuda/launch.cuh"

#include <semaphore.h>
#include <vector>

namespace kudzu {

/* A context writes its passes and small uploads in pinned memory, and the GPU copies them all to
 * device memory at once. Small downloads come back the same way. */
struct CommandQueue {
    static constexpr size_t BYTES = 256 << 10;
    char *host, *device;
    size_t used;
    std::vector<Launch> launches; /* their passes are in `device` */
    cudaError_t status;
    sem_t semaphore;
    bool done;                /* if false on waking, this thread runs the next batch */
    CommandQueue *to_wake[2]; /* waking is slow, so threads wake each other as a binary tree */
};

/* Rows of bytes to copy, or to clear if there is no `from`. */
struct Copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, bytes, rows;
};

void queue_copy(kz_backend *backend, const Copy &copy);

/* Null on failure, or when MAX_BATCH are taken. */
CommandQueue *acquire_command_queue(Gpu *gpu);
void release_command_queue(LaunchBatcher *batcher, CommandQueue *queue);

/* Returns once the queue has run, in a batch with all the others that were waiting. */
cudaError_t run_queue(LaunchBatcher *batcher, CommandQueue *queue);

} // namespace kudzu
