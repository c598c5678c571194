/* kz_jump_lanes for a CPU, where an atomic add waits for its cell to come from memory. Landings are
 * held back while their cells are fetched. */
#pragma once

#include "kernels/model/cell_pass.h"

enum { MOST_LANDINGS = 32 };

typedef struct {
    int count;
    int rows[MOST_LANDINGS], cols[MOST_LANDINGS];
} landings;

static void count_landings(const kz_cell_pass *pass, landings *held) {
    for (int i = 0; i < held->count; i++)
        kz_count_landing(&pass->community.shape, &pass->with.jump, held->rows[i], held->cols[i]);
    held->count = 0;
}

KZ_RARE void jump_from(const kz_cell_pass *pass, int from_row, int from_col, uint32_t count,
                       landings *held) {
    const kz_jump *jump = &pass->with.jump;
    for (uint32_t propagule = 0; propagule < count; propagule++) {
        int row = from_row;
        int col = from_col;
        if (!kz_fly_propagule(&pass->community, jump, &row, &col, propagule))
            continue;
        __builtin_prefetch(jump->landed + kz_cell(&pass->community.shape, row, col), 1);
        if (held->count == MOST_LANDINGS)
            count_landings(pass, held);
        held->rows[held->count] = row;
        held->cols[held->count++] = col;
    }
}

KZ_RULE void jump_lanes(const kz_cell_pass *pass, int row, int col, landings *held) {
    const kz_community *community = &pass->community;
    uint32_t counts[KZ_LANES];
    if (kz_count_jumps(community, &pass->with.jump, kz_cell(&community->shape, row, col), counts))
        KZ_EACH_LANE_WITH (lane, counts)
            jump_from(pass, row, col + (int)lane, counts[lane], held);
}
