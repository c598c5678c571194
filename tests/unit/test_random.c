/* The CPU's generators against known answers, which cuRAND's own functions gave on the host, and
 * the layout of Philox's counter. */
#include "support/testing.h"

#include "kernels/backend.h"
#include "kernels/model/random/random.h"
#include "scenario/scenario.h"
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

static_assert((int)KZ_MAX_OBSERVATIONS <= (int)KZ_MAX_ENTRIES, "observations are a list");

typedef struct {
    uint64_t key;
    kz_block counter;
} address;

static int by_bytes(const void *a, const void *b) {
    return memcmp(a, b, sizeof(address));
}

enum { CELL, STEP, REPLICATE, PROCESS, ENTRY, SPECIES, HOST_KIND, INDIVIDUAL, FIELDS };

static address address_of(const uint64_t at[FIELDS]) {
    kz_random random = {.seed = kz_key_of(7, (uint16_t)at[SPECIES], (uint16_t)at[HOST_KIND]),
                        .replicate = (uint32_t)at[REPLICATE],
                        .step = (uint32_t)at[STEP]};
    uint32_t purpose = kz_purpose((kz_process)at[PROCESS], (int)at[ENTRY]);
    kz_stream stream =
        kz_stream_of_individual(&random, at[CELL], purpose, (uint32_t)at[INDIVIDUAL]);
    return (address){stream.key, stream.counter};
}

/* From every field at its least, and then at its greatest, each bit of each field is flipped alone.
 * Two fields that overlapped, or one that lost a bit, would give one address twice. */
static void distinct_draws_have_distinct_counters_or_keys(void **state) {
    (void)state;
    const uint64_t greatest[FIELDS] = {[CELL] = KZ_MAX_PADDED_CELLS - 1,
                                       [STEP] = KZ_MAX_STEPS,
                                       [REPLICATE] = KZ_MAX_REPLICATES - 1,
                                       [PROCESS] = (1 << KZ_PROCESS_BITS) - 1,
                                       [ENTRY] = KZ_PROCESS_ENTRIES - 1,
                                       [SPECIES] = UINT16_MAX,
                                       [HOST_KIND] = UINT16_MAX,
                                       [INDIVIDUAL] = UINT32_MAX};
    const uint64_t least[FIELDS] = {0};
    address found[2 * (1 + FIELDS * 64)];
    size_t count = 0;
    for (int end = 0; end < 2; end++) {
        uint64_t at[FIELDS];
        memcpy(at, end ? greatest : least, sizeof at);
        found[count++] = address_of(at);
        for (int field = 0; field < FIELDS; field++)
            for (uint64_t bit = 1; bit <= greatest[field]; bit *= 2) {
                at[field] ^= bit;
                found[count++] = address_of(at);
                at[field] ^= bit;
            }
    }
    qsort(found, count, sizeof *found, by_bytes);
    for (size_t i = 1; i < count; i++)
        assert_memory_not_equal(&found[i - 1], &found[i], sizeof *found);
}

/* Stored results and checkpoints were made with these purposes: 256 for each, in this order. */
static const struct {
    kz_process process;
    int entries;
} released[] = {
    {KZ_DRAW_JUMP_COUNT, KZ_PROCESS_ENTRIES},
    {KZ_DRAW_DESTINATION, KZ_PROCESS_ENTRIES},
    {KZ_DRAW_SURVIVE, KZ_MAX_STAGES},
    {KZ_DRAW_ADVANCE, 1},
    {KZ_DRAW_MOVE, KZ_MAX_STAGES},
    {KZ_DRAW_SETTLE, 1},
    {KZ_DRAW_RECRUIT, 1},
    {KZ_DRAW_LANDED, 1},
    {KZ_DRAW_CELL_SURVIVE, 1},
    {KZ_DRAW_INTRODUCE, KZ_MAX_ENTRIES},
    {KZ_DRAW_ARRIVE, KZ_MAX_ENTRIES},
    {KZ_DRAW_THIN, 1},
    {KZ_DRAW_MANAGE, KZ_MAX_ENTRIES},
    {KZ_DRAW_OBSERVE, KZ_MAX_OBSERVATIONS},
};

static void released_processes_keep_their_counters_and_keys(void **state) {
    (void)state;
    kz_random random = {.seed = kz_key_of(7, 0, 0), .replicate = 0xFEDCBA9, .step = 0x87654};
    for (uint32_t i = 0; i < COUNT_OF(released); i++)
        for (int entry = 0; entry < released[i].entries; entry++) {
            kz_stream stream = kz_stream_of_individual(&random, 0x312345678,
                                                       kz_purpose(released[i].process, entry), 1);
            kz_block expected = {{0x12345678, 0x87654000 + 256 * i + entry, 0xFEDCBA93, 0}};
            assert_memory_equal(&stream.counter, &expected, sizeof expected);
            assert_int_equal(stream.key, 0xD1342543DE82EF9C);
        }
}

static void no_entry_reaches_another_process(void **state) {
    (void)state;
    int users[1 << KZ_PURPOSE_BITS] = {0};
    for (size_t i = 0; i < COUNT_OF(released); i++)
        for (int entry = 0; entry < released[i].entries; entry++)
            assert_int_equal(users[kz_purpose(released[i].process, entry)]++, 0);
    for (int added = KZ_DRAW_OBSERVE_LAST + 1; added < 1 << KZ_PROCESS_BITS; added++)
        for (int stage = 0; stage < KZ_MAX_STAGES; stage++)
            assert_int_equal(users[kz_purpose((kz_process)added, stage)]++, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_known_answers),
        cmocka_unit_test(xorwow_starts_where_curand_init_does),
        cmocka_unit_test(distinct_draws_have_distinct_counters_or_keys),
        cmocka_unit_test(released_processes_keep_their_counters_and_keys),
        cmocka_unit_test(no_entry_reaches_another_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
