/* Fourier transforms on the CPU: KISS FFT along the rows, then along the columns. */
#include <kissfft/kissfft.hh>

extern "C" {
#include "kernels/cpu/cpu.h"
#include "kernels/model/dispersal/fft_dispersal.h"
}

#include <algorithm>
#include <cstdio>
#include <new>
#include <omp.h>

namespace {

using Number = std::complex<double>;

/* Columns go several at a time, so that whole cache lines are used. */
constexpr size_t COLUMNS = 8;

void transform(const kz_fourier &pass, int threads) {
    const size_t side = pass.side;
    const kissfft<double> along(side, pass.inverse);
    auto *numbers = reinterpret_cast<Number *>(pass.numbers);
    std::vector<Number> buffers(size_t(threads) * (COLUMNS + 1) * side);
#pragma omp parallel num_threads(threads)
    {
        Number *buffer = &buffers[size_t(omp_get_thread_num()) * (COLUMNS + 1) * side];
#pragma omp for
        for (size_t row = 0; row < side; row++) {
            std::copy_n(numbers + row * side, side, buffer);
            along.transform(buffer, numbers + row * side);
        }
#pragma omp for
        for (size_t col = 0; col < side; col += COLUMNS) {
            for (size_t row = 0; row < side; row++)
                for (size_t i = 0; i < COLUMNS; i++)
                    buffer[(i + 1) * side + row] = numbers[row * side + col + i];
            for (size_t i = 0; i < COLUMNS; i++)
                along.transform(buffer + (i + 1) * side, buffer + i * side);
            for (size_t row = 0; row < side; row++)
                for (size_t i = 0; i < COLUMNS; i++)
                    numbers[row * side + col + i] = buffer[i * side + row];
        }
    }
}

} // namespace

void kz_cpu_fourier(kz_backend *backend, const kz_fourier *pass) {
    try {
        if (!backend->failure[0])
            transform(*pass, reinterpret_cast<kz_cpu *>(backend)->threads);
    } catch (const std::bad_alloc &) {
        snprintf(backend->failure, sizeof backend->failure, "out of memory");
    }
}
