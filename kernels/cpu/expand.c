/* The expansion pass. It goes row by row, since it only streams memory. */
#include "kernels/cpu/cpu.h"
#include "kernels/model/core/expansion.h"

void kz_cpu_expand(kz_backend *backend, const kz_expansion *pass) {
    if (backend->failure[0])
        return;
#pragma omp parallel for schedule(static) num_threads(kz_cpu_threads(backend, &pass->shape))
    for (int row = 0; row < pass->shape.rows; row++)
        for (int col = 0; col < pass->shape.pitch; col += KZ_LANES)
            kz_expand(pass, row, col);
}
