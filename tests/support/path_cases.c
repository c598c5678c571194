#include "support/path_cases.h"

#include "engine/arena.h"
#include "kernels/model/dispersal/jump_shift.h"
#include "kernels/model/dispersal/path_pass.h"
#include "support/jumping.h"

#include <stdlib.h>

bool path_touches(int rows, int cols, int row, int col) {
    return row * rows >= 0 && abs(row) <= abs(rows) && col * cols >= 0 && abs(col) <= abs(cols) &&
           2 * abs(row * cols - col * rows) <= abs(rows) + abs(cols) && (row || col);
}

path_case path_case_make(unsigned number) {
    static const int sizes[][2] = {{70, 203}, {1, 1}, {33, 128}, {5, 67}, {101, 9}};
    static const int reaches[][2] = {{1, 1}, {3, 3}, {4, 4}, {5, 5},  {6, 6},  {7, 7},
                                     {0, 5}, {7, 2}, {8, 8}, {20, 3}, {2, 17}, {20, 20}};
    const int *size = sizes[number % 5];
    const int *reach = reaches[number % 12];
    int kind = (int)number / 12;
    path_case sample = {kz_shape_of(size[0], size[1], number % 7 % 2),
                        {0, reach[0], reach[1]},
                        .number = number % 11 == 3 ? 0.9 : 1};
    kz_random random = {.seed = number};
    kz_stream stream = kz_stream_of(&random, 0, 0);
    sample.weights = zeros(kz_offset_count(sample.offsets), sizeof(double));
    for (size_t i = 0; i < kz_offset_count(sample.offsets); i++) {
        kz_shift shift = kz_offset_shift(sample.offsets, i);
        bool in_disc =
            hypot((double)shift.rows, (double)shift.cols) < fmax(reach[0], reach[1]) + 0.5;
        if (kind == 0 || (in_disc && (kind == 1 || kz_fraction(&stream) < 0.2)))
            sample.weights[i] = kz_fraction(&stream);
    }
    sample.output = zeros(kz_padded_cells(&sample.shape), sizeof(float));
    sample.ground = zeros(kz_padded_cells(&sample.shape), sizeof(float));
    double barriers = number % 3 == (unsigned)kind ? 0.5 : 3.0 / (size[0] * size[1] + 3);
    for (int row = 0; row < size[0]; row++)
        for (int col = 0; col < size[1]; col++) {
            size_t cell = kz_cell(&sample.shape, row, col);
            if (kz_fraction(&stream) < (kind == 2 ? 0.01 : 0.7))
                sample.output[cell] = (float)(100 * kz_fraction(&stream));
            sample.ground[cell] = 1;
            if (kz_fraction(&stream) < barriers)
                sample.ground[cell] = kz_bits(&stream) % 4 ? (float)kz_fraction(&stream) : 0;
        }
    return sample;
}

void path_case_free(path_case *sample) {
    free(sample->weights);
    free(sample->output);
    free(sample->ground);
}

static path_outcome lay_out(const kz_shape *shape, float *memory) {
    path_outcome outcome = {.pressure = memory};
    outcome.maps.near = (uint64_t *)(memory + kz_padded_cells(shape));
    outcome.maps.clearance = (uint8_t *)outcome.maps.near + kz_padded_cells(shape) / 8;
    outcome.maps.near_squares = outcome.maps.clearance + kz_part_count(shape, KZ_BLOCK_SIDE);
    outcome.pressure_tiles = outcome.maps.near_squares + kz_part_count(shape, KZ_SQUARE_SIDE);
    outcome.bytes = (size_t)(outcome.pressure_tiles + kz_tile_count(shape) - (uint8_t *)memory);
    return outcome;
}

path_outcome path_case_run(const path_case *sample, kz_backend *backend) {
    kz_error error;
    kz_arena arena = {.backend = backend};
    const kz_shape *shape = &sample->shape;
    size_t map_bytes = kz_padded_cells(shape) * sizeof(float);
    path_outcome there = lay_out(shape, kz_arena_allocate(&arena, 2 * map_bytes, &error));
    kz_barrier_mapping mapping = {
        .shape = *shape,
        .permeability =
            kz_field_of(sample->number, kz_arena_upload(&arena, sample->ground, map_bytes, &error)),
        .reach_rows = sample->offsets.reach_rows,
        .reach_cols = sample->offsets.reach_cols,
        .most_clearance = 9,
        .maps = there.maps,
        .barriers = kz_arena_allocate(&arena, map_bytes, &error),
        .clearance_in_row = kz_arena_allocate(&arena, map_bytes, &error)};
    for (int stage = 0; stage < KZ_BARRIER_STAGES; stage++) {
        mapping.stage = (kz_barrier_stage)stage;
        backend->map_barriers(backend, &mapping);
    }

    uint8_t live[8];
    memset(live, 1, sizeof live);
    assert_true(kz_tile_count(shape) <= (int)sizeof live);
    kz_path_tree tree;
    assert_true(kz_path_tree_make(&tree, sample->weights, sample->offsets, &error));
    kz_path_pass pass = {.shape = *shape,
                         .parents.output =
                             kz_arena_upload(&arena, sample->output, map_bytes, &error),
                         .permeability = mapping.permeability,
                         .maps = there.maps,
                         .live = kz_arena_upload(&arena, live, sizeof live, &error),
                         .pressure = there.pressure,
                         .pressure_tiles = there.pressure_tiles,
                         .tree = tree};
    pass.tree.steps =
        kz_arena_upload(&arena, tree.steps, tree.step_count * sizeof *tree.steps, &error);
    pass.tree.taps = kz_arena_upload(&arena, tree.taps, tree.tap_count * sizeof *tree.taps, &error);
    backend->add_paths(backend, &pass);

    path_outcome here = lay_out(shape, zeros(there.bytes, 1));
    backend->download(backend, here.pressure, here.bytes, there.pressure, here.bytes, here.bytes,
                      1);
    assert_string_equal(backend->failure, "");
    kz_path_tree_free(&tree);
    kz_arena_release(&arena);
    return here;
}
