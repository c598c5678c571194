/* Runs the queued passes of many branches together: passes that use the same kernel become one
 * launch, whatever their parameters. */
#pragma once

#include "kernels/cuda/launch.cuh"

#include <semaphore.h>
#include <vector>

namespace kudzu {

/* A branch writes its passes and small uploads in pinned memory, and the GPU fetches them all into
 * the mirror at once. Small downloads come back the same way. */
struct CommandQueue {
    static constexpr size_t BYTES = 256 << 10;
    char *host, *mirror;
    size_t used;
    std::vector<Launch> queue; /* their passes are in the mirror */
    cudaError_t status;
    sem_t semaphore;
    bool served;              /* else the semaphore calls it to run the next batch */
    CommandQueue *to_wake[2]; /* waking is slow, so the served share it out */
};

/* Rows of bytes to copy, or to clear if there is no `from`. */
struct Copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, bytes, rows;
};

void queue_copy(kz_backend *backend, const Copy &copy);

/* Null on failure, or when MOST_TOGETHER are taken. */
CommandQueue *take_command_queue(Gpu *gpu);
void leave_command_queue(LaunchBatcher *batcher, CommandQueue *command_queue);

/* Returns once the command queue's queue has run, along with those of whoever else was waiting. */
cudaError_t run_queue(LaunchBatcher *batcher, CommandQueue *command_queue);

} // namespace kudzu
