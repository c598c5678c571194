/* Copies by a kernel, which starts sooner after another than the copy engine does, and can be
 * batched. */
#pragma once

#include "kernels/cuda/gpu.cuh"

namespace kudzu {

/* Rows of bytes to copy, or to clear if there is no `from`. Either side may be pinned memory. */
struct Copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, bytes, rows;
};

void queue_copy(kz_backend *backend, const Copy &copy);

} // namespace kudzu
