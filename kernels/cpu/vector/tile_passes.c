/* The work on one tile. The build compiles this once for each instruction set, and names each
 * copy's table with KZ_TILE_PASSES. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector/omitted.h"
#include "kernels/cpu/vector/tally.h"
#include "kernels/model/cell_pass.h"
#include "kernels/model/population/census.h"

/* `rule` and `type` repeat what `update` says, so that a caller can make them constants. */
KZ_RULE void update_cells(const kz_update *restrict update, kz_update_rule rule, kz_type type,
                          kz_tile tile, const tile_pressure *pressure) {
    uint32_t *landed = kz_landed_in(update, tile);
    bool small = type == KZ_UINT8;
    column_tally columns = {0};
    bool live = false;
    for (int row = 0; row < pressure->rows; row++)
        for (int col = 0; col < pressure->cols; col += KZ_LANES) {
            size_t cell = kz_cell(&update->shape, tile.row + row, tile.col + col);
            prefetch_plane(update->parents.counts, cell + KZ_TILE_COLS);
            size_t size = kz_type_size(type);
            if (rule != KZ_UPDATE_PRESSURE && is_blank(update->parents.counts.cells, size, cell) &&
                is_blank(pressure->at[row], sizeof(float), (size_t)col) &&
                (!landed || is_blank(landed, sizeof *landed, cell))) {
                for (size_t line = 0; line < size; line++)
                    memset((char *)update->after.cells + cell * size + line * KZ_LANES, 0,
                           KZ_LANES);
                continue;
            }
            prefetch(update->after.cells, size, cell);
            prefetch(update->rates.survival.map, sizeof(float), cell);
            prefetch(landed, sizeof *landed, cell);
            uint32_t counts[KZ_LANES];
            kz_update_lanes(update, rule, type, &update->habitat, &update->random, cell,
                            pressure->at[row] + col, landed, counts);
            live = live || kz_any(counts);
            if (small)
                tally_columns(&columns, counts, row, col);
        }
    kz_close_tile(update, tile, live);
    if (small && update->sums) {
        kz_tally wide = sum_columns(&columns);
        kz_add_tally(update->sums, &wide, tile);
    }
}

/* The lightest rule has a copy of its own, free of the others' branches. */
__attribute__((noinline)) static void occupy_tile(const kz_update *restrict update, kz_tile tile,
                                                  const tile_pressure *pressure) {
    update_cells(update, KZ_UPDATE_OCCUPANCY, KZ_UINT8, tile, pressure);
}

static void update_tile(const kz_update *update, kz_tile tile) {
    bool due = false;
    for (int reason = 0; reason < KZ_TILE_REASONS && !due; reason++)
        due = kz_tile_is_due(update, tile, reason);
    if (!due)
        return;
    tile_pressure pressure;
    if (update->omitted)
        gather_omitting(update, tile, &pressure);
    else if (!gather(update, tile, &pressure) && stays_without_pressure(update, tile))
        return;
    add_earlier_pressure(update, tile, &pressure);
    if (update->rule == KZ_UPDATE_OCCUPANCY && update->after.type == KZ_UINT8)
        occupy_tile(update, tile, &pressure);
    else
        update_cells(update, update->rule, update->after.type, tile, &pressure);
}

KZ_RULE void prefetch_life_cycle(const kz_cell_pass *pass, size_t cell) {
    const kz_life_cycle *cycle = &pass->with.life_cycle;
    const kz_population_state *population = &pass->population;
    if (kz_is_development(pass->kind)) {
        for (int stage = 0; stage < population->stage_count; stage++)
            prefetch(population->stages[stage].rates.survival.map, sizeof(float), cell);
        return;
    }
    prefetch(cycle->pressure, sizeof *cycle->pressure, cell);
    prefetch(cycle->landed, sizeof *cycle->landed, cell);
    prefetch(cycle->crowding.crowd, sizeof(float), cell);
    prefetch(population->habitat.cell_survival.map, sizeof(float), cell);
    for (int stage = 0; stage < population->stage_count; stage++)
        prefetch(population->stages[stage].incoming, sizeof(uint32_t), cell);
}

static void each_cell_of_tile(const kz_cell_pass *pass, kz_tile tile) {
    kz_event_counts events = {0};
    for (int row = 0; row < rows_of(&pass->extent, tile); row++)
        for (int col = 0; col < cols_of(&pass->extent, tile); col += KZ_LANES) {
            for (int stage = 0; pass->only && stage < pass->population.stage_count; stage++)
                prefetch_plane(pass->population.stages[stage].counts,
                               kz_cell(&pass->extent, tile.row + row, tile.col + col));
            if (kz_is_development(pass->kind) || pass->kind == KZ_PASS_RECRUIT)
                prefetch_life_cycle(pass, kz_cell(&pass->extent, tile.row + row, tile.col + col));
            kz_pass_lanes(pass, pass->kind, tile.row + row, tile.col + col, &events);
        }
    kz_add_events(pass->events, &events);
}

static void take_census(const kz_measure *measure, kz_tile tile) {
    const kz_census *census = &measure->census;
    kz_tally tally = {0};
    uint64_t totals[KZ_STAGE_SLOTS] = {0};
    for (int row = 0; row < rows_of(&measure->shape, tile); row++)
        for (int col = 0; col < cols_of(&measure->shape, tile); col += KZ_LANES) {
            size_t cell = kz_cell(&measure->shape, tile.row + row, tile.col + col);
            uint32_t abundance[KZ_LANES] = {0};
            uint32_t outside[KZ_LANES] = {0};
            prefetch_plane(measure->counts, cell);
            for (int stage = 0; stage < census->stage_count; stage++) {
                prefetch_plane(census->stages[stage], cell);
                totals[stage] += kz_count_stage(measure, stage, cell, abundance, outside);
            }
            kz_record_abundance(measure, cell, row, col, abundance, outside, &tally);
        }
    bool live = false;
    for (int stage = 0; stage < census->stage_count; stage++) {
        live |= totals[stage] > 0;
        if (census->stage_sums)
            kz_add64(&census->stage_sums[stage].total, totals[stage]);
    }
    census->live[tile.index] = live;
    if (measure->sums)
        kz_add_tally(measure->sums, &tally, tile);
}

static void measure_tile(const kz_measure *measure, kz_tile tile) {
    if (measure->census.stage_count > 0) {
        take_census(measure, tile);
        return;
    }
    kz_tally tally = {0};
    for (int row = 0; row < rows_of(&measure->shape, tile); row++)
        for (int col = 0; col < cols_of(&measure->shape, tile); col += KZ_LANES)
            kz_measure_lanes(measure, tile, row, col, &tally);
    kz_add_tally(measure->sums, &tally, tile);
}

const kz_tile_passes KZ_TILE_PASSES = {update_tile,     each_cell_of_tile, KZ_PATH_TILE,
                                       KZ_MAP_BARRIERS, measure_tile,      KZ_MANAGE_TILE,
                                       KZ_MOVE_TILE,    KZ_JUMP_TILE};
