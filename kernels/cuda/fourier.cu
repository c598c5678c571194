/* Fourier transforms by cuFFT. Only FFT dispersal needs that large library, so it is loaded on
 * first use. */
#include "kernels/cuda/gpu.cuh"
#include "kernels/model/dispersal/fft_dispersal.h"

#include <cstdio>
#include <cufft.h>
#include <dlfcn.h>
#include <map>
#include <string>

namespace kudzu {

/* Each stream has its own, since a plan has scratch memory. */
struct Fourier {
    void *library;
    std::map<int, cufftHandle> plans;
};

#define CUFFT(self, name) reinterpret_cast<decltype(&name)>(dlsym((self)->library, #name))

static bool check(Gpu *gpu, cufftResult status) {
    if (status != CUFFT_SUCCESS && !gpu->failure[0])
        snprintf(gpu->failure, sizeof gpu->failure, "%s (cuFFT status %d) in a Fourier transform",
                 status == CUFFT_ALLOC_FAILED ? "out of memory" : "a failure", int(status));
    return status == CUFFT_SUCCESS;
}

static bool load(Gpu *gpu) {
    std::string name = "libcufft.so." + std::to_string(CUFFT_VER_MAJOR);
    Fourier *self = gpu->transforms;
    if (!self->library && !(self->library = dlopen(name.c_str(), RTLD_NOW)))
        snprintf(
            gpu->failure, sizeof gpu->failure,
            "FFT dispersal of a kernel this wide needs %s from the CUDA toolkit; put its folder in "
            "LD_LIBRARY_PATH, or use --backend cpu",
            name.c_str());
    return self->library;
}

void fourier(kz_backend *backend, const kz_fourier *pass) {
    Gpu *gpu = gpu_of(backend);
    Fourier *self = gpu->transforms;
    if (!ready(gpu) || !load(gpu))
        return;
    if (!self->plans.count(pass->side)) {
        cufftHandle plan;
        if (!check(gpu, CUFFT(self, cufftPlan2d)(&plan, pass->side, pass->side, CUFFT_Z2Z)))
            return;
        self->plans[pass->side] = plan;
    }
    cufftHandle plan = self->plans[pass->side];
    auto *numbers = reinterpret_cast<cufftDoubleComplex *>(pass->numbers);
    if (check(gpu, CUFFT(self, cufftSetStream)(plan, gpu->stream)))
        check(gpu, CUFFT(self, cufftExecZ2Z)(plan, numbers, numbers,
                                             pass->inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
}

void open_fourier(Gpu *gpu) {
    gpu->transforms = new Fourier{};
    gpu->fourier = fourier;
}

void close_fourier(Gpu *gpu) {
    for (auto [side, plan] : gpu->transforms->plans)
        check(gpu, CUFFT(gpu->transforms, cufftDestroy)(plan));
    delete gpu->transforms;
}

} // namespace kudzu
