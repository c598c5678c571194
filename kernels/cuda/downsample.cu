/* A thread reduces the cells of one sample. Neighbours read neighbouring runs of a row, so each
 * cache line is fetched once. */
#include "kernels/cuda/launch.cuh"
#include "kernels/model/observe/downsample.h"

namespace kudzu {
namespace {

__host__ __device__ size_t sample_count(const kz_downsample &pass) {
    return size_t(pass.down.samples) * pass.across.samples;
}

struct Downsample {
    using Pass = kz_downsample;
    static constexpr int RESIDENT = 4;

    static __device__ void run(const Pass &pass) {
        size_t sample = size_t(blockIdx.x) * THREADS + threadIdx.x;
        if (sample >= sample_count(pass))
            return;
        int down = int(sample / pass.across.samples), across = int(sample % pass.across.samples);
        int bottom = kz_span_start(pass.down, down + 1);
        int left = kz_span_start(pass.across, across);
        int right = kz_span_start(pass.across, across + 1);
        float best = KZ_RANK_OUTSIDE;
        for (int row = kz_span_start(pass.down, down); row < bottom; row++)
            for (int col = left; col < right; col++) {
                float value = kz_value_at(pass.plane, size_t(row) * pass.pitch + col);
                best = kz_downsample_keep(best, kz_downsample_rank(value, pass.earliest));
            }
        pass.samples[sample] = kz_downsample_value(best, pass.earliest);
    }
};

} // namespace

void downsample(kz_backend *backend, const kz_downsample *pass) {
    launch<Downsample>(backend, *pass, blocks_for(sample_count(*pass)));
}

} // namespace kudzu
