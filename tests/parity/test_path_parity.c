#include "support/testing.h"

#include "support/path_cases.h"

#include <stdlib.h>

static void the_gpu_gives_the_same_maps_and_pressure(void **state) {
    char why[256];
    kz_backend *cpu = kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CPU, .threads = 1},
                                      why, sizeof why);
    for (unsigned number = 0; number < PATH_CASES; number++) {
        path_case sample = path_case_make(number);
        path_outcome found = path_case_run(&sample, *state);
        path_outcome expected = path_case_run(&sample, cpu);
        if (memcmp((void *)found.pressure, (void *)expected.pressure, found.bytes) != 0)
            fail_msg("case %u differs", number);
        free(found.pressure);
        free(expected.pressure);
        path_case_free(&sample);
    }
    cpu->close(cpu);
}

int main(void) {
    return test_on_gpu(
        (struct CMUnitTest)cmocka_unit_test(the_gpu_gives_the_same_maps_and_pressure));
}
