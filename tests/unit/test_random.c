/* The CPU's generators against known answers, which cuRAND's own functions gave on the host. */
#include "support/testing.h"

#include "kernels/backend.h"
#include "kernels/model/random/random.h"
#include "support/inputs.h"

#include <stdlib.h>

/* These are also the answers that Philox's authors publish. */
static void philox_gives_the_known_answers(void **state) {
    (void)state;
    static const struct {
        kz_block counter;
        uint64_t seed;
        kz_block answer;
    } cases[] = {
        {{{0, 0, 0, 0}}, 0, {{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}}},
        {{{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}},
         UINT64_MAX,
         {{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}}},
        {{{0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}},
         0x299F31D0A4093822,
         {{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kz_block found = kz_philox(cases[i].counter, cases[i].seed);
        assert_memory_equal(&found, &cases[i].answer, sizeof found);
    }
}

static void xorwow_starts_where_curand_init_does(void **state) {
    (void)state;
    static const struct {
        uint64_t seed;
        uint32_t replicate;
        int row, col;
        uint32_t first, second, thousandth;
    } cases[] = {
        {0, 0, 0, 0, 0xBD7F03B6, 0x703E556D, 0x129DF800},
        {1, 0, 0, 0, 0xACBF08DC, 0xB9784EBF, 0x7D365F69},
        {1, 0, 0, 1, 0x134D7EAF, 0x7030B75E, 0x95237A07},
        {1, 0, 2, 4, 0x21B95FA2, 0xFE8E8CA1, 0x24C0CACC},
        {0x10000000007, 1, 1, 2, 0x51CBCF73, 0x843853D7, 0xA2ABC3AC},
        {UINT64_MAX, (1 << 28) - 1, 1, 2, 0x89374227, 0xBA24B8C5, 0xDD1EB6E3},
    };
    char why[256];
    kz_backend *cpu = kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CPU, .threads = 1},
                                      why, sizeof why);
    assert_non_null(cpu);
    kz_shape shape = kz_shape_of(3, 5, false);
    kz_random random = {.plane_cells = kz_padded_cells(&shape)};
    size_t bytes = KZ_XORWOW_WORDS * random.plane_cells * sizeof *random.xorwow;
    random.xorwow = cpu->allocate(cpu, bytes);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cpu->seed_xorwow(cpu, &shape, cases[i].seed, cases[i].replicate, random.xorwow);
        uint32_t words[1000];
        for (size_t draw = 0; draw < COUNT_OF(words); draw++)
            words[draw] = kz_xorwow(random.xorwow + kz_cell(&shape, cases[i].row, cases[i].col),
                                    random.plane_cells);
        assert_int_equal(words[0], cases[i].first);
        assert_int_equal(words[1], cases[i].second);
        assert_int_equal(words[999], cases[i].thousandth);
    }
    cpu->release(cpu, random.xorwow, bytes);
    cpu->close(cpu);
}

static int ascending(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Every part of the counter takes each of its bits alone, so two parts that overlapped would
 * give one stream twice. */
static void no_two_philox_streams_are_the_same(void **state) {
    (void)state;
    enum { SEED, REPLICATE, STEP, CELL, ENTRY, PROCESS, PARTS, DRAWS = 4 };
    const uint64_t limits[PARTS] = {UINT64_MAX,        KZ_MAX_REPLICATES, KZ_MAX_STEPS,
                                    (uint64_t)1 << 36, KZ_MAX_ENTRIES,    KZ_DRAW_MANAGE + 1};
    uint64_t draws[PARTS * 64 * DRAWS];
    size_t count = 0;
    for (int part = 0; part < PARTS; part++)
        for (uint64_t bit = 1; bit && bit < limits[part]; bit *= 2) {
            uint64_t at[PARTS] = {0};
            at[part] = bit;
            kz_random random = {
                .seed = at[SEED], .replicate = (uint32_t)at[REPLICATE], .step = (uint32_t)at[STEP]};
            uint32_t purpose = kz_purpose((kz_process)at[PROCESS], (int)at[ENTRY]);
            kz_stream stream = kz_stream_of(&random, at[CELL], purpose);
            for (int draw = 0; draw < DRAWS; draw++)
                draws[count++] = kz_below(&stream, UINT64_MAX);
        }
    qsort(draws, count, sizeof *draws, ascending);
    for (size_t i = 1; i < count; i++)
        assert_int_not_equal(draws[i - 1], draws[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_known_answers),
        cmocka_unit_test(xorwow_starts_where_curand_init_does),
        cmocka_unit_test(no_two_philox_streams_are_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
