/* What follows from a map of permeability, and is made again only when that changes. A *barrier* is
 * a cell that may stop a traveller; the others are open. */
#pragma once

#include "kernels/model/core/lanes.h"

#include <assert.h>

/* The sides of a block, which has one clearance, and of a square, which has one flag. */
enum { KZ_BLOCK_SIDE = 8, KZ_SQUARE_SIDE = 32, KZ_WORD_CELLS = 64 };

static_assert(KZ_ROW_ALIGNMENT % KZ_WORD_CELLS == 0, "a row has whole words of bits");

typedef struct {
    /* A bit for each padded cell: set if a barrier may lie within the reach, in rows and columns.
     * Every path that starts or ends in another cell, and keeps within the reach, is open. */
    uint64_t *near;
    uint8_t *near_squares; /* whether a square has any such cell */
    /* For each block, in blocks: all that are nearer than this are open. */
    uint8_t *clearance;
} kz_barrier_maps;

/* In this order. Each has an item for each of what it writes. */
typedef enum {
    KZ_FIND_BARRIERS,
    KZ_FLAG_CELLS,
    KZ_FLAG_SQUARES,
    KZ_CLEARANCE_IN_ROWS,
    KZ_CLEARANCE,
    KZ_BARRIER_STAGES,
} kz_barrier_stage;

typedef struct kz_barrier_mapping {
    kz_barrier_stage stage;
    kz_shape shape;
    kz_field permeability;
    int reach_rows, reach_cols; /* below KZ_WORD_CELLS */
    int most_clearance;
    kz_barrier_maps maps;
    uint64_t *barriers;        /* a bit for each padded cell */
    uint8_t *clearance_in_row; /* as `clearance`, but only to the west and east */
} kz_barrier_mapping;

KZ_SHARED int kz_parts_of(int cells, int side) {
    return (cells + side - 1) / side;
}

/* Of blocks or squares, which cover the padded map row by row. */
KZ_SHARED size_t kz_part_count(const kz_shape *shape, int side) {
    return (size_t)kz_parts_of(shape->rows, side) * (size_t)(shape->pitch / side);
}

KZ_SHARED size_t kz_part_at(const kz_shape *shape, int side, int row, int col) {
    return (size_t)((unsigned)row / side) * ((unsigned)shape->pitch / side) + (unsigned)col / side;
}

KZ_SHARED size_t kz_barrier_items(const kz_barrier_mapping *mapping) {
    if (mapping->stage == KZ_FLAG_CELLS)
        return kz_padded_cells(&mapping->shape) / KZ_WORD_CELLS;
    return kz_part_count(&mapping->shape,
                         mapping->stage == KZ_FLAG_SQUARES ? KZ_SQUARE_SIDE : KZ_BLOCK_SIDE);
}

/* The bits of `count` cells, a power of two up to 32, from one that is a multiple of it. */
KZ_RULE uint32_t kz_cell_bits(const uint64_t *bits, size_t cell, int count) {
    return (uint32_t)(bits[cell / KZ_WORD_CELLS] >> cell % KZ_WORD_CELLS) &
           (UINT32_MAX >> (32 - count));
}

/* How many cells a traveller can go south (1) or north (-1) and east (1) or west (-1) from here
 * without a barrier in the square between. */
KZ_RULE int kz_open_ahead(const uint8_t *clearance, const kz_shape *shape, int row, int col,
                          int south, int east) {
    int blocks = clearance[kz_part_at(shape, KZ_BLOCK_SIDE, row, col)];
    int rows = (south > 0 ? ~row : row) & (KZ_BLOCK_SIDE - 1);
    int cols = (east > 0 ? ~col : col) & (KZ_BLOCK_SIDE - 1);
    return blocks == 0 ? 0 : (blocks - 1) * KZ_BLOCK_SIDE + (rows < cols ? rows : cols);
}

/* The margin is for a product such as 0.01 x 100, which is 1 only to within rounding. */
KZ_RULE bool kz_is_barrier(kz_field permeability, size_t cell) {
    return kz_chance_at(permeability, cell).no > 0x1p-44F;
}

/* Leaves in the block's clearance whether it is open. */
KZ_RULE void kz_find_barriers(const kz_barrier_mapping *mapping, size_t block) {
    const kz_shape shape = mapping->shape;
    const kz_field permeability = mapping->permeability;
    size_t across = (size_t)shape.pitch / KZ_BLOCK_SIDE;
    int top = (int)(block / across) * KZ_BLOCK_SIDE;
    int west = (int)(block % across) * KZ_BLOCK_SIDE;
    int cols = shape.cols > west ? shape.cols - west : 0;
    uint32_t on_map = cols < KZ_BLOCK_SIDE ? (1U << cols) - 1 : UINT8_MAX;
    uint32_t any = 0;
    for (int row = top; row < top + KZ_BLOCK_SIDE && row < shape.rows; row++) {
        size_t cell = kz_cell(&shape, row, west);
        uint32_t bits = 0;
        KZ_UNROLL
        for (int col = 0; col < KZ_BLOCK_SIDE; col++)
            bits |= (uint32_t)kz_is_barrier(permeability, cell + col) << col;
        ((uint8_t *)mapping->barriers)[cell / KZ_BLOCK_SIDE] = (uint8_t)(bits & on_map);
        any |= bits & on_map;
    }
    mapping->maps.clearance[block] = any == 0;
}

/* The bits of the word that starts at `west`, for the columns before `end`. */
KZ_RULE uint64_t kz_bits_before(int west, int end) {
    if (end <= west)
        return 0;
    return end - west < KZ_WORD_CELLS ? (UINT64_C(1) << (end - west)) - 1 : UINT64_MAX;
}

/* All cells within reach of a wrapped edge are flagged. */
KZ_RULE void kz_flag_cells(const kz_barrier_mapping *mapping, size_t word) {
    const kz_shape shape = mapping->shape;
    int across = shape.pitch / KZ_WORD_CELLS;
    int row = (int)(word / across);
    int west = (int)(word % across) * KZ_WORD_CELLS;
    uint64_t before = 0;
    uint64_t middle = 0;
    uint64_t after = 0;
    for (int down = -mapping->reach_rows; down <= mapping->reach_rows; down++) {
        if (row + down < 0 || row + down >= shape.rows) {
            middle |= shape.wrap ? UINT64_MAX : 0;
            continue;
        }
        const uint64_t *bits = mapping->barriers + word + (ptrdiff_t)down * across;
        before |= west > 0 ? bits[-1] : 0;
        middle |= bits[0];
        after |= west + KZ_WORD_CELLS < shape.pitch ? bits[1] : 0;
    }
    uint64_t near = middle;
    for (int by = 1; by <= mapping->reach_cols; by++)
        near |= middle << by | middle >> by | before >> (KZ_WORD_CELLS - by) |
                after << (KZ_WORD_CELLS - by);
    if (shape.wrap)
        near |= kz_bits_before(west, mapping->reach_cols) |
                ~kz_bits_before(west, shape.cols - mapping->reach_cols);
    mapping->maps.near[word] = near & kz_bits_before(west, shape.cols);
}

KZ_RULE void kz_flag_square(const kz_barrier_mapping *mapping, size_t square) {
    const kz_shape *shape = &mapping->shape;
    size_t across = (size_t)shape->pitch / KZ_SQUARE_SIDE;
    int top = (int)(square / across) * KZ_SQUARE_SIDE;
    int west = (int)(square % across) * KZ_SQUARE_SIDE;
    uint32_t any = 0;
    for (int row = top; row < top + KZ_SQUARE_SIDE && row < shape->rows; row++)
        any |= kz_cell_bits(mapping->maps.near, kz_cell(shape, row, west), KZ_SQUARE_SIDE);
    mapping->maps.near_squares[square] = any != 0;
}

/* Along a line of blocks that is `cells` long, the least of the greater of a block's distance from
 * block `from` and its value. `if_any` replaces every value above 0, unless it is 0 itself. */
KZ_RULE uint8_t kz_clearance_along(const uint8_t *line, size_t stride, int cells, bool wrap,
                                   int from, int most, int if_any) {
    int count = kz_parts_of(cells, KZ_BLOCK_SIDE);
    int least = most;
    for (int way = -1; way <= 1; way += 2)
        for (int at = from, distance = 0; distance < least && at < count;) {
            int value = line[(size_t)at * stride];
            value = value && if_any ? if_any : value;
            value = value > distance ? value : distance;
            least = value < least ? value : least;
            at += way;
            if (at >= 0 && at < count) {
                distance++;
            } else if (wrap && count > 1) {
                /* The last block may be thin, so the step over the edge counts for nothing. */
                at = at < 0 ? count - 1 : 0;
            } else {
                break;
            }
        }
    return (uint8_t)least;
}

KZ_RULE void kz_map_barriers(const kz_barrier_mapping *mapping, size_t item) {
    const kz_shape *shape = &mapping->shape;
    size_t across = (size_t)shape->pitch / KZ_BLOCK_SIDE;
    int most = mapping->most_clearance;
    if (mapping->stage == KZ_FIND_BARRIERS)
        kz_find_barriers(mapping, item);
    else if (mapping->stage == KZ_FLAG_CELLS)
        kz_flag_cells(mapping, item);
    else if (mapping->stage == KZ_FLAG_SQUARES)
        kz_flag_square(mapping, item);
    else if (mapping->stage == KZ_CLEARANCE_IN_ROWS)
        mapping->clearance_in_row[item] =
            kz_clearance_along(mapping->maps.clearance + item / across * across, 1, shape->cols,
                               shape->wrap, (int)(item % across), most, most);
    else
        mapping->maps.clearance[item] =
            kz_clearance_along(mapping->clearance_in_row + item % across, across, shape->rows,
                               shape->wrap, (int)(item / across), most, 0);
}
