/* The permeability and attraction around a tile's movers. */
#pragma once

#include "kernels/model/dispersal/move_pass.h"

#define KZ_OFF_THE_MAP (-1.0F)

/* A missing map is 1 everywhere. */
KZ_RARE float kz_land_at(const float *map, const kz_shape *shape, int row, int col) {
    if (!kz_find_on_map(shape, &row, &col))
        return KZ_OFF_THE_MAP;
    return map ? map[kz_cell(shape, row, col)] : 1.0F;
}

KZ_RULE bool kz_is_on_map(const kz_shape *shape, int row, int col, int rows, int cols) {
    return row >= 0 && row + rows <= shape->rows && col >= 0 && col + cols <= shape->cols;
}

/* From any column, also off the map. Lanes without `movers` may get any value. */
KZ_RULE void kz_load_land(const float *map, const kz_shape *shape, int row, int col,
                          const uint32_t movers[KZ_LANES], float values[KZ_LANES]) {
    KZ_EACH_LANE (lane)
        values[lane] = 1.0F;
    if (!kz_is_on_map(shape, row, col, 1, KZ_LANES)) {
        KZ_EACH_LANE_WITH (lane, movers)
            values[lane] = kz_land_at(map, shape, row, col + (int)lane);
    } else if (map) {
        const float *first = map + kz_cell(shape, row, col);
        KZ_EACH_LANE (lane)
            values[lane] = first[lane];
    }
}

KZ_RULE void kz_cross_cells(kz_field permeability, const kz_shape *shape, int row, int col,
                            const uint32_t movers[KZ_LANES], kz_chances *through) {
    float values[KZ_LANES];
    kz_load_land(permeability.map, shape, row, col, movers, values);
    KZ_EACH_LANE (lane) {
        kz_chance cell = kz_chance_of(permeability, values[lane]);
        bool counts = (values[lane] >= 0.0F) & (movers[lane] > 0);
        through->no[lane] = fmaf(through->yes[lane], counts ? cell.no : 0.0F, through->no[lane]);
        through->yes[lane] *= counts ? cell.yes : 1.0F;
    }
}

/* The chance that a hop gets through, along the path of kz_gets_through. It is 1 in the lanes
 * without `movers`. */
KZ_RULE void kz_load_path_chances(kz_field permeability, const kz_shape *shape, int row, int col,
                                  kz_hop hop, const uint32_t movers[KZ_LANES],
                                  kz_chances *through) {
    KZ_EACH_LANE (lane) {
        through->yes[lane] = 1.0F;
        through->no[lane] = 0.0F;
    }
    int south = hop.down < 0 ? -1 : 1;
    int east = hop.across < 0 ? -1 : 1;
    int rows = hop.down * south;
    int cols = hop.across * east;
    for (int lead = rows - cols, borders = 0; borders < rows + cols;) {
        bool down = lead >= 0;
        bool across = lead <= 0;
        int next_row = row + (down ? south : 0);
        int next_col = col + (across ? east : 0);
        /* At a corner, the two cells beside it as well. */
        for (int cell = down && across ? 2 : 0; cell >= 0; cell--)
            kz_cross_cells(permeability, shape, cell == 1 ? row : next_row,
                           cell == 2 ? col : next_col, movers, through);
        row = next_row;
        col = next_col;
        lead += (across ? 2 * rows : 0) - (down ? 2 * cols : 0);
        borders += down + across;
    }
}

/* Whether a barrier may lie within `reach` of a cell on the map. */
KZ_RULE bool kz_is_near_barrier(const kz_jump_kernel *entry, const kz_shape *shape, int reach,
                                int row, int col) {
    if (!entry->clearance)
        return kz_meets_barriers(entry);
    return (entry->clearance[kz_part_at(shape, KZ_BLOCK_SIDE, row, col)] - 1) * KZ_BLOCK_SIDE <
           reach;
}

/* 0 off the map. */
KZ_RULE float kz_attraction_near(const float *map, const kz_shape *shape, int row, int col) {
    if (((unsigned)row < (unsigned)shape->rows) & ((unsigned)col < (unsigned)shape->cols))
        return map[kz_cell(shape, row, col)];
    return shape->wrap ? kz_land_at(map, shape, row, col) : 0.0F;
}

/* Adds a hop's attraction to that of its group, whose hops are always taken from the last to the
 * first. A sum of quarters cannot overflow. */
KZ_RULE float kz_add_attraction(float sum, float attraction) {
    return fmaf(1.0F / KZ_GROUP_HOPS, attraction, sum);
}

KZ_RULE double kz_weigh_group(const kz_hop_group *group, float sum) {
    return KZ_GROUP_HOPS * group->share * sum;
}

/* For each lane, the sum over a level's hops of their share times their attraction. The lanes are
 * `stride` columns apart. */
KZ_RULE void kz_weigh_level(const kz_move_part *part, const float *map, const kz_shape *shape,
                            int level, int row, int col, int stride, double weights[KZ_LANES]) {
    const int side = 2 * part->reach + 1;
    const bool inside = kz_is_on_map(shape, row - part->reach, col - part->reach, side,
                                     side + (KZ_LANES - 1) * stride);
    const float *sources = map + kz_cell(shape, row, inside ? col : 0);
    KZ_EACH_LANE (lane)
        weights[lane] = 0;
    for (int index = kz_groups_before(level); index < kz_level_end(part, level); index++) {
        const kz_hop_group group = part->groups[index];
        float sums[KZ_LANES] = {0};
        if (inside) {
            KZ_UNROLL
            for (int hop = KZ_GROUP_HOPS - 1; hop >= 0; hop--) {
                const float *first =
                    sources + (group.hops[hop].down * shape->pitch + group.hops[hop].across);
                if (hop < group.size)
                    KZ_EACH_LANE (lane)
                        sums[lane] = kz_add_attraction(sums[lane], first[(ptrdiff_t)lane * stride]);
            }
        } else {
            KZ_NO_UNROLL
            for (int hop = group.size - 1; hop >= 0; hop--) {
                kz_hop to = part->groups[index].hops[hop];
                KZ_EACH_LANE (lane)
                    sums[lane] = kz_add_attraction(
                        sums[lane], kz_attraction_near(map, shape, row + to.down,
                                                       col + lane * stride + to.across));
            }
        }
        KZ_EACH_LANE (lane)
            weights[lane] += kz_weigh_group(&group, sums[lane]);
    }
}

/* One of a level's hops, in proportion to its weight. `weight` is what kz_weigh_level gave. */
KZ_RULE kz_hop kz_pick_attracted_hop(const kz_move_part *part, const float *map,
                                     const kz_shape *shape, int level, int row, int col,
                                     double weight, kz_stream *stream) {
    const int side = 2 * part->reach + 1;
    const bool inside = kz_is_on_map(shape, row - part->reach, col - part->reach, side, side);
    const float *source = map + kz_cell(shape, row, col);
    const double wanted = kz_uniform(stream) * weight;
    const kz_hop_group *next = part->groups + kz_groups_before(level);
    const kz_hop_group *end = part->groups + kz_level_end(part, level);
    float values[KZ_GROUP_HOPS];
    double passed = 0;
    do {
        const kz_hop_group group = *next++;
        if (inside) {
            KZ_UNROLL
            for (int hop = 0; hop < KZ_GROUP_HOPS; hop++)
                values[hop] = source[group.hops[hop].down * shape->pitch + group.hops[hop].across];
        } else {
            KZ_UNROLL
            for (int hop = 0; hop < KZ_GROUP_HOPS; hop++)
                values[hop] = kz_attraction_near(map, shape, row + group.hops[hop].down,
                                                 col + group.hops[hop].across);
        }
        float sum = 0.0F;
        KZ_UNROLL
        for (int hop = KZ_GROUP_HOPS - 1; hop >= 0; hop--) {
            values[hop] = hop < group.size ? values[hop] : 0.0F;
            sum = kz_add_attraction(sum, values[hop]);
        }
        passed += kz_weigh_group(&group, sum);
    } while ((passed < wanted) & (next < end));
    double sums[KZ_GROUP_HOPS];
    KZ_UNROLL
    for (int hop = 0; hop < KZ_GROUP_HOPS; hop++)
        sums[hop] = hop > 0 ? sums[hop - 1] + values[hop] : values[hop];
    const double within = kz_uniform(stream) * sums[KZ_GROUP_HOPS - 1];
    int chosen = 0;
    KZ_UNROLL
    for (int hop = 0; hop < KZ_GROUP_HOPS - 1; hop++)
        chosen += sums[hop] < within;
    return next[-1].hops[chosen];
}
