/* Ranks the cells that a treatment might go to. It sees the backlog of detections, and never the
 * population. What lies around a cell is summed down the columns first, then along the rows. */
#pragma once

#include "kernels/model/management/allocate.h"
#include "kernels/model/management/cover.h"

typedef enum {
    KZ_RANK_ALIKE,
    KZ_RANK_BY_LAYER,
    KZ_RANK_BY_FOUND,
    KZ_RANK_BY_ISOLATION,
    KZ_RANK_BY_REMOTENESS,
} kz_ranking;

/* Ranks 1 to KZ_RINGS are a buffer's, from its rim inward. */
enum { KZ_RINGS = 255, KZ_MOST_NEIGHBOURS = UINT16_MAX - 1 };

typedef struct {
    int rows, cols;
} kz_reach;

typedef struct {
    kz_ranking ranking;
    kz_field layer;
    kz_plane backlog; /* NULL cells: the treatment does not wait for detections */
    bool keeps_backlog;
    float buffer_squared;
    kz_reach buffer, neighbourhood;
    /* Of 16 bits, and NULL where not needed. Down the column: 1 + the buffer's rows less those to
     * the nearest detection, or 0; and the detections in the neighbourhood's rows. */
    uint16_t *nearest, *neighbours;
} kz_prioritisation;

/* The tiles that lie within reach of a detection. */
typedef struct {
    const uint8_t *detection_tiles;
    uint8_t *near;
    kz_reach reach;
} kz_dilation;

KZ_RULE void kz_dilate_tile(const kz_shape *shape, const kz_dilation *dilation, int index) {
    int across = kz_tiles_across(shape);
    int down = kz_tiles_down(shape);
    /* Round a wrapped edge the last tile may be thin. */
    int rows = (dilation->reach.rows + KZ_TILE_ROWS - 1) / KZ_TILE_ROWS + shape->wrap;
    int cols = (dilation->reach.cols + KZ_TILE_COLS - 1) / KZ_TILE_COLS + shape->wrap;
    kz_shape tiles = {down, across, across, shape->wrap};
    bool near = false;
    for (int i = -rows; i <= rows; i++)
        for (int j = -cols; j <= cols; j++) {
            int row = index / across + i;
            int col = index % across + j;
            if (kz_find_on_map(&tiles, &row, &col))
                near |= dilation->detection_tiles[kz_cell(&tiles, row, col)] != 0;
        }
    dilation->near[index] = near;
}

KZ_RULE void kz_store_uint16(void *map, size_t cell, const uint32_t values[KZ_LANES]) {
    const uint32_t inside[KZ_LANES] = {0};
    kz_plane plane = {map, KZ_UINT16};
    if (map)
        kz_store_living(plane, cell, values, inside);
}

/* Sums the backlog's cells, and the sums of their rows and columns. */
KZ_RULE void kz_scan_column(const kz_shape *shape, const kz_prioritisation *prioritisation, int row,
                            int col, kz_partial_sums *partial) {
    uint32_t nearest[KZ_LANES] = {0};
    uint32_t neighbours[KZ_LANES] = {0};
    uint32_t found[KZ_LANES];
    int reach = prioritisation->neighbours ? prioritisation->neighbourhood.rows
                                           : prioritisation->buffer.rows;
    for (int offset = -reach; offset <= reach; offset++) {
        int other = row + offset;
        if (other < 0 || other >= shape->rows) {
            if (!shape->wrap)
                continue;
            other = kz_wrapped(other, shape->rows);
        }
        int gap = offset < 0 ? -offset : offset;
        uint32_t nearness = gap <= prioritisation->buffer.rows
                                ? (uint32_t)(prioritisation->buffer.rows + 1 - gap)
                                : 0;
        kz_load_counts(prioritisation->backlog, kz_cell(shape, other, col), found);
        KZ_EACH_LANE (lane) {
            nearest[lane] =
                (found[lane] > 0) & (nearness > nearest[lane]) ? nearness : nearest[lane];
            neighbours[lane] += found[lane] > 0;
        }
    }
    size_t cell = kz_cell(shape, row, col);
    kz_store_uint16(prioritisation->nearest, cell, nearest);
    kz_store_uint16(prioritisation->neighbours, cell, neighbours);
    if (prioritisation->ranking != KZ_RANK_BY_REMOTENESS)
        return;
    kz_load_counts(prioritisation->backlog, cell, found);
    KZ_EACH_LANE (lane) {
        uint64_t counted = found[lane] > 0;
        partial->sums[0] += counted;
        partial->sums[1] += counted * (uint32_t)row;
        partial->sums[2] += counted * (uint32_t)(col + lane);
    }
}

/* Lanes from any column, on the map or off it. */
KZ_RULE void kz_load_shifted(const uint16_t *map, const kz_shape *shape, int row, int col,
                             uint32_t values[KZ_LANES]) {
    const uint16_t *line = map + kz_cell(shape, row, 0);
    if (col >= 0 && col + KZ_LANES <= shape->cols) {
        KZ_EACH_LANE (lane)
            values[lane] = line[col + lane];
        return;
    }
    KZ_EACH_LANE (lane) {
        int other = shape->wrap ? kz_wrapped(col + lane, shape->cols) : col + lane;
        values[lane] = other >= 0 && other < shape->cols ? line[other] : 0;
    }
}

/* 0 beyond the buffer. */
KZ_RULE void kz_load_rings(const kz_shape *shape, const kz_cover *cover,
                           const kz_prioritisation *prioritisation, int row, int col,
                           uint32_t rings[KZ_LANES]) {
    float least[KZ_LANES];
    KZ_EACH_LANE (lane)
        least[lane] = 2.0F * prioritisation->buffer_squared;
    for (int offset = -prioritisation->buffer.cols; offset <= prioritisation->buffer.cols;
         offset++) {
        uint32_t nearness[KZ_LANES];
        kz_load_shifted(prioritisation->nearest, shape, row, col + offset, nearness);
        float x = (float)offset * cover->cell_width;
        KZ_EACH_LANE (lane) {
            float y = (float)(prioritisation->buffer.rows + 1 - (int32_t)nearness[lane]) *
                      cover->cell_height;
            float square = fmaf(y, y, x * x);
            least[lane] = (nearness[lane] > 0) & (square < least[lane]) ? square : least[lane];
        }
    }
    float per_square = (KZ_RINGS - 1) / prioritisation->buffer_squared;
    KZ_EACH_LANE (lane)
        rings[lane] = least[lane] <= prioritisation->buffer_squared
                          ? (uint32_t)(KZ_RINGS - (int32_t)(least[lane] * per_square))
                          : 0;
}

KZ_RULE void kz_rank_by_isolation(const kz_shape *shape, const kz_prioritisation *prioritisation,
                                  int row, int col, uint32_t ranks[KZ_LANES]) {
    uint32_t sums[KZ_LANES] = {0};
    for (int offset = -prioritisation->neighbourhood.cols;
         offset <= prioritisation->neighbourhood.cols; offset++) {
        uint32_t counts[KZ_LANES];
        kz_load_shifted(prioritisation->neighbours, shape, row, col + offset, counts);
        KZ_EACH_LANE (lane)
            sums[lane] += counts[lane];
    }
    KZ_EACH_LANE (lane)
        ranks[lane] = (KZ_MOST_NEIGHBOURS - kz_least(sums[lane], KZ_MOST_NEIGHBOURS)) << 8 |
                      kz_least(ranks[lane], KZ_RINGS);
}

/* The bits of floats from 0 up are in the order of their values. */
KZ_RULE uint32_t kz_rank_of(float value) {
    return value > 0.0F ? kz_bits_of_float(value) + 1 : 1;
}

KZ_RULE void kz_rank_by_remoteness(const kz_cover *cover, const kz_allocation *allocation, int row,
                                   int col, uint32_t ranks[KZ_LANES]) {
    float cells = (float)allocation->centre[0];
    float y = ((float)row - (float)allocation->centre[1] / cells) * cover->cell_height;
    float centre_col = (float)allocation->centre[2] / cells;
    KZ_EACH_LANE (lane) {
        float x = ((float)(col + lane) - centre_col) * cover->cell_width;
        ranks[lane] = kz_rank_of(fmaf(x, x, y * y));
    }
}

/* Non-zero for each candidate: its ring, or KZ_RINGS plus what was found there. */
KZ_RULE void kz_load_candidates(const kz_shape *shape, const kz_cover *cover,
                                const kz_prioritisation *prioritisation, int row, int col,
                                const uint32_t weights[KZ_LANES], uint32_t candidates[KZ_LANES]) {
    size_t cell = kz_cell(shape, row, col);
    uint32_t found[KZ_LANES];
    uint32_t rings[KZ_LANES] = {0};
    kz_load_counts(prioritisation->backlog, cell, found);
    uint32_t fewest = UINT32_MAX;
    KZ_EACH_LANE (lane)
        fewest = kz_least(fewest, found[lane]);
    if (prioritisation->nearest && fewest == 0)
        kz_load_rings(shape, cover, prioritisation, row, col, rings);
    uint32_t out_of_reach = 0;
    KZ_EACH_LANE (lane) {
        uint32_t rank =
            found[lane] > 0 ? kz_least(found[lane], INT32_MAX - KZ_RINGS) + KZ_RINGS : rings[lane];
        candidates[lane] = weights[lane] > 0 ? rank : 0;
        out_of_reach |= weights[lane] > 0 ? 0 : found[lane];
        found[lane] = weights[lane] > 0 ? found[lane] : 0;
    }
    /* A detection that cannot be treated would otherwise call for its buffer for ever. */
    const uint32_t inside[KZ_LANES] = {0};
    if (out_of_reach && !prioritisation->keeps_backlog)
        kz_store_living(prioritisation->backlog, cell, found, inside);
}

/* Stores the ranks and, under a budget, adds to the histogram of round 0. */
KZ_RULE void kz_prioritise_lanes(const kz_population_state *population, const kz_cover *cover,
                                 const kz_prioritisation *prioritisation, const kz_queue *queue,
                                 int row, int col, const kz_totals *totals,
                                 const kz_partial_sums *partial) {
    const kz_shape *shape = &population->shape;
    size_t cell = kz_cell(shape, row, col);
    uint32_t weights[KZ_LANES];
    uint32_t candidates[KZ_LANES];
    uint32_t ranks[KZ_LANES];
    kz_load_cover(population, cover, row, col, weights);
    KZ_EACH_LANE (lane)
        candidates[lane] = weights[lane];
    if (prioritisation->backlog.cells)
        kz_load_candidates(shape, cover, prioritisation, row, col, weights, candidates);
    KZ_EACH_LANE (lane)
        ranks[lane] = prioritisation->ranking == KZ_RANK_ALIKE ? 1 : candidates[lane];
    bool any = kz_any(candidates);
    if (any && prioritisation->ranking == KZ_RANK_BY_ISOLATION)
        kz_rank_by_isolation(shape, prioritisation, row, col, ranks);
    if (any && prioritisation->ranking == KZ_RANK_BY_REMOTENESS)
        kz_rank_by_remoteness(cover, queue->allocation, row, col, ranks);
    if (any && prioritisation->ranking == KZ_RANK_BY_LAYER) {
        float values[KZ_LANES];
        kz_load_field(prioritisation->layer, cell, values);
        KZ_EACH_LANE (lane)
            ranks[lane] = kz_rank_of(values[lane]);
    }
    const uint32_t inside[KZ_LANES] = {0};
    KZ_EACH_LANE (lane)
        ranks[lane] = candidates[lane] ? ranks[lane] : 0;
    kz_store_living(queue->ranks, cell, ranks, inside);
    if (!any || !totals->bins)
        return;
    uint32_t digits[KZ_LANES];
    KZ_EACH_LANE (lane)
        digits[lane] = kz_digit_of(kz_place_in_queue(queue, ranks[lane], cell + lane), 0);
    KZ_EACH_LANE (lane)
        if (ranks[lane])
            kz_add_to_bin(totals, partial, digits[lane], weights[lane]);
}

/* Adds to the histogram of a later round. */
KZ_RULE void kz_radix_round_lanes(const kz_shape *shape, const kz_cover *cover,
                                  const kz_queue *queue, int row, int col, const kz_totals *totals,
                                  const kz_partial_sums *partial) {
    size_t cell = kz_cell(shape, row, col);
    uint32_t digits[KZ_LANES];
    if (!kz_load_undecided(queue, cell, digits))
        return;
    uint32_t weights[KZ_LANES];
    kz_load_cover_weights(cover, cell, weights);
    KZ_EACH_LANE (lane)
        if (digits[lane])
            kz_add_to_bin(totals, partial, digits[lane] - 1, weights[lane]);
    kz_flag_tile_of(queue->undecided, shape, row, col);
}

/* The same for any round, where costs differ from cell to cell. */
KZ_RULE void kz_radix_round_of_costs(const kz_shape *shape, const kz_cover *cover,
                                     const kz_queue *queue, int row, int col,
                                     const kz_totals *totals, const kz_partial_sums *partial) {
    size_t cell = kz_cell(shape, row, col);
    uint32_t digits[KZ_LANES];
    if (!kz_load_undecided(queue, cell, digits))
        return;
    uint64_t costs[KZ_LANES];
    kz_load_cell_costs(cover, cell, costs);
    /* Neighbours often share a digit, and their costs then take one atomic. */
    uint64_t sum = 0;
    KZ_EACH_LANE (lane) {
        sum += costs[lane];
        if (lane + 1 < KZ_LANES && digits[lane + 1] == digits[lane])
            continue;
        if (digits[lane])
            kz_add_to_wide_bin(totals, partial, digits[lane] - 1, sum);
        sum = 0;
    }
    kz_flag_tile_of(queue->undecided, shape, row, col);
}
