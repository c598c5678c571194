/* The rule of the move pass. Each function says how many movers were lost. */
#pragma once

#include "kernels/model/dispersal/move_attracted.h"

KZ_RULE uint64_t kz_move_by_part(const kz_movers *movers, int row, int col, kz_lanes32 counts) {
    kz_sources from = {row, col, kz_cell(&movers->pass->population.shape, row, col), {0}, false};
    if (kz_has_slot(movers)) {
        const kz_shape *shape = &movers->pass->population.shape;
        KZ_EACH_LANE (lane)
            from.barrier[lane] =
                -(uint32_t)(counts.at[lane] > 0 &&
                            kz_is_near_barrier(kz_entry_of(movers), shape,
                                               kz_part_of(movers)->reach, row, col + lane));
        from.any_barrier = kz_any_in_row(from.barrier);
        if (movers->kind == KZ_ANY_MOVE && kz_is_attracted(kz_entry_of(movers)))
            return kz_move_attracted(movers, &from, counts);
    }
    return kz_move_unattracted(movers, &from, counts);
}

/* Lanes past the end of the row touch no memory. */
KZ_RULE uint64_t kz_move_lanes(const kz_move_pass *pass, kz_move_kind kind, kz_arrivals arrivals,
                               int row, int col) {
    const kz_move *move = &pass->move;
    kz_plane plane = pass->population.stages[move->stage].counts;
    size_t cell = kz_cell(&pass->population.shape, row, col);
    kz_lanes32 counts = {{0}};
    uint32_t outside[KZ_LANES] = {0};
    if (col < pass->population.shape.pitch)
        kz_load_living(plane, cell, counts.at, outside);
    if (!kz_any_in_row(counts.at))
        return 0;
    kz_movers movers = {pass, kind, arrivals, 0};
    kz_lanes32 leaving = kz_take_movers(&movers, cell, kz_move_key(KZ_MOVE_SHARE, 0, KZ_WHO_LEAVES),
                                        &counts, move->leaving);
    if (kz_any(leaving.at))
        kz_store_living(plane, cell, counts.at, outside);
    kz_rejoin_row();
    uint64_t lost = 0;
    for (int part = 0; part < (kind == KZ_PLAIN_MOVE ? 1 : move->part_count); part++) {
        kz_lanes32 taking = leaving;
        if (kind != KZ_PLAIN_MOVE)
            taking =
                kz_take_movers(&movers, cell, kz_move_key(KZ_MOVE_SHARE, part, KZ_WHO_TAKES_PART),
                               &leaving, move->parts[part].chance);
        movers.part = part;
        if (kz_any_in_row(taking.at))
            lost += kz_move_by_part(&movers, row, col, taking);
    }
    return lost;
}
