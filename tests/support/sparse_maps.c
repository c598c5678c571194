#include "support/sparse_maps.h"

#include <stdlib.h>

int draw_below(sparse_map *map, int bound) {
    return (int)(nrand48(map->seed) % bound);
}

/* Often within a few cells of a tile's edge. */
static int draw_position(sparse_map *map, int length, int tile) {
    int near_edge = draw_below(map, length) / tile * tile;
    near_edge += draw_below(map, 9) - 4;
    return near_edge >= 0 && near_edge < length && draw_below(map, 2) ? near_edge
                                                                      : draw_below(map, length);
}

void draw_sparse_map(sparse_map *map, int number) {
    memcpy(map->seed, (unsigned short[]){1, 2, (unsigned short)(number * 271)}, sizeof map->seed);
    memset(map->live, 0, sizeof map->live);
    map->full = number % 8 == 7;
    int rows = 1 + draw_below(map, map->full ? SPARSE_ROWS / 2 : SPARSE_ROWS);
    int cols = 1 + draw_below(map, map->full ? SPARSE_COLS / 2 : SPARSE_COLS);
    map->shape = kz_shape_of(rows, cols, number % 7 < 2);
    map->counts = (kz_plane){map->cells, (kz_type)(KZ_UINT8 + number % 3)};
    const kz_shape *shape = &map->shape;
    uint32_t outside = kz_outside(map->counts.type);
    int sea = draw_below(map, 3) * 45;
    for (int row = 0; row < rows; row++)
        for (int col = 0; col < shape->pitch; col++) {
            bool inside = col < cols && draw_below(map, 100) >= sea;
            uint32_t count = map->full && draw_below(map, 10) ? outside - 1 : 0;
            kz_set_count(map->counts, kz_cell(shape, row, col), inside ? count : outside);
            if (map->full)
                kz_flag_tile_of(map->live, shape, row, col);
        }
    for (int left = 1 + draw_below(map, 4); left > 0; left--) {
        int row = draw_position(map, rows, KZ_TILE_ROWS);
        int col = draw_position(map, cols, KZ_TILE_COLS);
        kz_set_count(map->counts, kz_cell(shape, row, col),
                     1 + (uint32_t)jrand48(map->seed) % (outside - 1));
        kz_flag_tile_of(map->live, shape, row, col);
    }
}

void *send_memory(sent_memory *sent, const void *values, size_t bytes) {
    kz_backend *backend = sent->backend;
    void *block = sent->blocks[sent->count] = backend->allocate(backend, bytes);
    sent->bytes[sent->count++] = bytes;
    if (values)
        backend->upload(backend, block, bytes, values, bytes, bytes, 1);
    return block;
}

void release_sent(sent_memory *sent) {
    for (int i = 0; i < sent->count; i++)
        sent->backend->release(sent->backend, sent->blocks[i], sent->bytes[i]);
    sent->count = 0;
    assert_string_equal(sent->backend->failure, "");
}

int test_on_each_backend(struct CMUnitTest test) {
    const kz_backend_options ways[] = {{KZ_BACKEND_CPU, .threads = 1},
                                       {KZ_BACKEND_CPU, .threads = 1, .vector_bits = 256},
                                       {.kind = KZ_BACKEND_CUDA}};
    int failures = 0;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char why[256];
        kz_backend *backend = test.initial_state = kz_backend_open(&ways[i], why, sizeof why);
        if (!backend) {
            print_message("skipped: %s\n", why);
            failures += ways[i].kind == KZ_BACKEND_CPU || getenv("KUDZU_REQUIRE_GPU");
            continue;
        }
        const struct CMUnitTest tests[] = {test};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
        backend->close(backend);
    }
    return failures;
}
