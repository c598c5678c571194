#include "support/testing.h"

#include "kernels/backend.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line) {
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s is %.17g, not %.17g within %g\n", what, value, expected, tolerance);
    _fail(file, line);
}

int test_on_gpu(struct CMUnitTest test) {
    char why[256];
    kz_backend *gpu = test.initial_state =
        kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CUDA}, why, sizeof why);
    if (!gpu) {
        printf("skipped: %s\n", why);
        return getenv("KUDZU_REQUIRE_GPU") ? 1 : 77;
    }
    const struct CMUnitTest tests[] = {test};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpu->close(gpu);
    return failures;
}
