#include "support/testing.h"

#include "kernels/backend.h"
#include "kernels/cpu/downsample.h"
#include "support/downsample_cases.h"

#include <stdlib.h>

static void the_gpu_gives_the_same_samples(void **state) {
    kz_backend *gpu = *state;
    for (unsigned number = 0; number < DOWNSAMPLE_CASES; number++) {
        downsample_case sample = downsample_case_make(number);
        size_t in = sample.cell_bytes, out = sample.sample_bytes;
        kz_downsample pass = sample.pass;
        pass.plane.cells = gpu->allocate(gpu, in);
        pass.samples = gpu->allocate(gpu, out);
        float *found = malloc(out);
        assert_non_null(found);
        gpu->upload(gpu, pass.plane.cells, in, sample.pass.plane.cells, in, in, 1);
        gpu->downsample(gpu, &pass);
        gpu->download(gpu, found, out, pass.samples, out, out, 1);
        assert_string_equal(gpu->failure, "");

        kz_downsample_on_host(&sample.pass, 1);
        assert_memory_equal(found, sample.pass.samples, out);
        gpu->release(gpu, pass.plane.cells, in);
        gpu->release(gpu, pass.samples, out);
        free(found);
        downsample_case_free(&sample);
    }
}

int main(void) {
    return test_on_gpu((struct CMUnitTest)cmocka_unit_test(the_gpu_gives_the_same_samples));
}
