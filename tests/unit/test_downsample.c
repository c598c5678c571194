#include "support/testing.h"

#include "kernels/cpu/downsample.h"
#include "support/downsample_cases.h"

#include <stdlib.h>

/* The sample that holds a cell of the span. */
static int sample_of(kz_span span, int cell) {
    return (int)(((int64_t)(cell - span.first + 1) * span.samples - 1) / span.cells);
}

static float higher_ranked(float held, float value, bool earliest) {
    if (isnan(held) || isnan(value))
        return isnan(held) ? value : held;
    return earliest && held >= 0 && value >= 0 ? fminf(held, value) : fmaxf(held, value);
}

/* The reference goes the other way round: each cell looks for its sample. */
static void each_sample_keeps_its_highest_ranked_cell(void **state) {
    (void)state;
    for (unsigned number = 0; number < DOWNSAMPLE_CASES; number++) {
        downsample_case sample = downsample_case_make(number);
        const kz_downsample *pass = &sample.pass;
        kz_span down = pass->down, across = pass->across;
        float *expected = malloc(sample.sample_bytes);
        assert_non_null(expected);
        memset(expected, 0xff, sample.sample_bytes); /* NaN */
        for (int row = down.first; row < down.first + down.cells; row++)
            for (int col = across.first; col < across.first + across.cells; col++) {
                int place = sample_of(down, row) * across.samples + sample_of(across, col);
                expected[place] = higher_ranked(
                    expected[place], sample.values[row * pass->pitch + col], pass->earliest);
            }
        kz_downsample_on_host(pass, number % 16 == 15 ? 2 : 1);
        for (int i = 0; i < down.samples * across.samples; i++)
            if (isnan(expected[i]))
                assert_true(isnan(pass->samples[i]));
            else
                assert_near(pass->samples[i], expected[i], 0);
        free(expected);
        downsample_case_free(&sample);
    }
}

static void spans_of_billions_do_not_overflow(void **state) {
    (void)state;
    kz_span span = {5, 2000000000, 1000};
    assert_int_equal(kz_span_start(span, 1000), 2000000005);
    assert_int_equal(sample_of(span, 1998000004), 998);
    assert_int_equal(sample_of(span, 1998000005), 999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_keeps_its_highest_ranked_cell),
        cmocka_unit_test(spans_of_billions_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
