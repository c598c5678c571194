/* Runs the queued passes of many branches together: passes that use the same kernel become one
 * launch, whatever their parameters. */
#pragma once

#include "kernels/cuda/launch.cuh"

#include <semaphore.h>
#include <vector>

namespace kudzu {

/* A branch writes its passes and small uploads in pinned memory, and the GPU fetches them all into
 * the mirror at once. Small downloads come back the same way. */
struct Desk {
    static constexpr size_t BYTES = 256 << 10;
    char *host, *mirror;
    size_t used;
    std::vector<Launch> queue; /* their passes are in the mirror */
    cudaError_t status;
    sem_t bell;
    bool served;      /* else the bell calls it to run the next batch */
    Desk *to_wake[2]; /* waking is slow, so the served share it out */
};

/* Rows of bytes to copy, or to clear if there is no `from`. */
struct Copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, bytes, rows;
};

void queue_copy(kz_backend *backend, const Copy &copy);

/* Null on failure, or when MOST_TOGETHER are taken. */
Desk *take_desk(Gpu *gpu);
void leave_desk(Crew *crew, Desk *desk);

/* Returns once the desk's queue has run, along with those of whoever else was waiting. */
cudaError_t run_queue(Crew *crew, Desk *desk);

} // namespace kudzu
