/* kz_jump_lanes for a CPU, where an atomic add waits for its cell to come from memory. Landings are
 * buffered while their cells are prefetched. */
#pragma once

#include "kernels/cpu/vector/tile.h"
#include "kernels/model/cell_pass.h"

enum { MOST_LANDINGS = 32 };

typedef struct {
    int count;
    int rows[MOST_LANDINGS], cols[MOST_LANDINGS];
} landings;

static void count_landings(const kz_cell_pass *pass, landings *pending) {
    for (int i = 0; i < pending->count; i++)
        kz_count_landing(&pass->population.shape, &pass->with.jump_pass, pending->rows[i],
                         pending->cols[i]);
    pending->count = 0;
}

KZ_RARE void jump_from(const kz_cell_pass *pass, int from_row, int from_col, uint32_t count,
                       landings *pending) {
    const kz_jump_pass *jump_pass = &pass->with.jump_pass;
    for (uint32_t propagule = 0;
         propagule < count && !kz_is_interrupted(&pass->population, propagule, 0); propagule++) {
        int row = from_row;
        int col = from_col;
        if (!kz_jump_propagule(&pass->population, jump_pass, &row, &col, propagule))
            continue;
        __builtin_prefetch(jump_pass->landed + kz_cell(&pass->population.shape, row, col), 1);
        if (pending->count == MOST_LANDINGS)
            count_landings(pass, pending);
        pending->rows[pending->count] = row;
        pending->cols[pending->count++] = col;
    }
}

KZ_RARE void jump_lanes(const kz_cell_pass *pass, int row, int col, landings *pending) {
    const kz_population_state *population = &pass->population;
    uint32_t counts[KZ_LANES];
    if (kz_count_jumps(population, &pass->with.jump_pass, kz_cell(&population->shape, row, col),
                       counts))
        KZ_EACH_LANE_WITH (lane, counts)
            jump_from(pass, row, col + (int)lane, counts[lane], pending);
}

/* The first draws of kz_count_jumps for one set of lanes. */
typedef struct {
    _Alignas(KZ_CACHE_LINE) float means[KZ_LANES];
    uint32_t bits[KZ_LANES];
    uint64_t senders; /* a bit for each lane that may send any */
    int row, col;
} first_draws;

KZ_RULE void draw_first(const kz_cell_pass *pass, int row, int col, first_draws *draws) {
    const kz_random *random = &pass->population.random;
    const kz_jump_pass *jump_pass = &pass->with.jump_pass;
    size_t cell = kz_cell(&pass->population.shape, row, col);
    draws->row = row;
    draws->col = col;
    draws->senders = 0;
    kz_load_jump_means(jump_pass, cell, draws->means);
    if (!kz_any_float(draws->means))
        return;
    kz_philox_lanes(kz_counter_of(random, cell, kz_purpose(KZ_DRAW_JUMP_COUNT, jump_pass->entry)),
                    random->seed, draws->bits);
    uint32_t sends[KZ_LANES];
    KZ_EACH_LANE (lane)
        sends[lane] = -(uint32_t)((draws->means[lane] > 0.0F) &
                                  kz_may_be_any(draws->means[lane], draws->bits[lane]));
    draws->senders = kz_lanes_with(sends);
}

/* Unless each sender surely has one propagule, the lanes are drawn again in full. */
static void jump_senders(const kz_cell_pass *pass, const first_draws *draws, landings *pending) {
    for (uint64_t left = draws->senders; left; left &= left - 1) {
        int lane = __builtin_ctzll(left);
        uint32_t bits = draws->bits[lane];
        if (kz_is_extreme(bits) || !kz_surely_one(draws->means[lane], bits)) {
            jump_lanes(pass, draws->row, draws->col, pending);
            return;
        }
    }
    for (uint64_t left = draws->senders; left; left &= left - 1)
        jump_from(pass, draws->row, draws->col + __builtin_ctzll(left), 1, pending);
}

/* A whole tile's counts are drawn before any destination, so no mispredicted branch stalls the
 * generator. */
__attribute__((noinline)) static void jump_tile(const kz_cell_pass *pass, kz_tile tile) {
    const kz_population_state *population = &pass->population;
    landings pending;
    pending.count = 0;
    first_draws draws[KZ_TILE_ROWS * KZ_TILE_COLS / KZ_LANES];
    int drawn = 0;
    for (int row = tile.row; row < tile.row + rows_of(&pass->extent, tile); row++)
        for (int col = tile.col; col < tile.col + cols_of(&pass->extent, tile); col += KZ_LANES) {
            for (int stage = 0; stage < population->stage_count; stage++)
                prefetch_plane(population->stages[stage].counts, kz_cell(&pass->extent, row, col));
            /* XORWOW cannot draw the same word twice. */
            if (population->random.xorwow)
                jump_lanes(pass, row, col, &pending);
            else
                draw_first(pass, row, col, &draws[drawn++]);
        }
    for (int i = 0; i < drawn; i++)
        jump_senders(pass, &draws[i], &pending);
    count_landings(pass, &pending);
}
