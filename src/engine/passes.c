#include "engine/passes.h"

#include <stdlib.h>

void kz_run_pass_over(kz_run *run, kz_pass_kind kind, kz_shape extent, const uint8_t *only) {
    run->pass.kind = kind;
    run->pass.extent = extent;
    run->pass.only = only;
    run->backend->each_cell(run->backend, &run->pass);
}

void kz_run_pass(kz_run *run, kz_pass_kind kind, bool live_only) {
    kz_run_pass_over(run, kind, run->state.shape, live_only ? run->pass.population.live : NULL);
}

void kz_run_pass_over_list(kz_run *run, kz_pass_kind kind, size_t count) {
    kz_shape folded = kz_shape_of((int)((count - 1) / KZ_TILE_COLS + 1), KZ_TILE_COLS, false);
    kz_run_pass_over(run, kind, folded, NULL);
}

void kz_list_stages(const kz_run *run, uint32_t stages, kz_field weight, kz_terms *terms) {
    for (int stage = 0; stage < run->population->stage_count; stage++)
        if (stages >> stage & 1) {
            terms->at[terms->count].counts = run->pass.population.stages[stage].counts;
            terms->at[terms->count++].weight = weight;
        }
}

void kz_launch_jumps(kz_run *run, kz_jump_pass jump_pass) {
    if (jump_pass.jumps.count == 0)
        return;
    for (int i = 0; i < jump_pass.jumps.count; i++) {
        const kz_jump_kernel *jump = &jump_pass.jumps.jumps[i];
        jump_pass.costly |= kz_is_attracted(jump) || kz_meets_barriers(jump);
    }
    jump_pass.landed = kz_state_memory(&run->state, KZ_STATE_LANDED);
    jump_pass.landed_tiles =
        kz_state_memory(&run->state, run->state.fused ? KZ_STATE_LANDED_TILES : KZ_STATE_LIVE);
    jump_pass.population = run->pass.population;
    run->backend->jump(run->backend, &jump_pass);
}

/* An attracted entry has a pass to itself, as its share of jumps differs from cell to cell. */
void kz_launch_planned_jumps(kz_run *run, kz_parents parents, bool after_fft) {
    enum { FIRST_ATTRACTED = 3 }; /* after the passes of FFT dispersal */
    _Static_assert(FIRST_ATTRACTED + KZ_JUMP_SLOTS <= KZ_PROCESS_ENTRIES, "each has its streams");
    const kz_transport *dispersal = &run->dispersal;
    kz_jump_pass plain = {.parents = parents};
    for (int i = 0; i < dispersal->jumps.count; i++) {
        const kz_jump_kernel *jump = &dispersal->jumps.jumps[i];
        if (!kz_is_attracted(jump)) {
            plain.jumps.jumps[plain.jumps.count++] = *jump;
            plain.jumps.share += jump->share;
        } else if (jump->attraction.number > 0) {
            kz_jump_pass attracted = {.jumps = {{*jump}, 1, jump->share},
                                      .parents = parents,
                                      .entry = FIRST_ATTRACTED + i};
            attracted.parents.scales = dispersal->attractions[i].jumping;
            kz_launch_jumps(run, attracted);
        }
    }
    if (!after_fft)
        kz_launch_jumps(run, plain);
}

void kz_map_living_hosts(kz_run *run) {
    run->pass.with.derive = (kz_derive){.from = kz_state_plane(&run->state, KZ_STATE_COUNTS),
                                        .to = kz_state_plane(&run->state, KZ_STATE_HOSTS)};
    kz_run_pass(run, KZ_PASS_HOSTS, false);
}

void kz_blank_map(kz_run *run, int name, const uint8_t *only) {
    run->pass.with.derive = (kz_derive){.from = kz_state_plane(&run->state, KZ_STATE_COUNTS),
                                        .to = kz_state_plane(&run->state, name)};
    if (run->pass.with.derive.to.cells)
        kz_run_pass_over(run, KZ_PASS_BLANK, run->state.shape, only);
}

bool kz_flag_all_tiles(kz_run *run, kz_error *error) {
    size_t tiles = run->state.fields[KZ_STATE_LIVE].bytes;
    uint8_t *flags = kz_allocate(tiles, 1, error);
    if (!flags)
        return false;
    memset(flags, 1, tiles);
    KZ_EACH_RUN (each, run)
        run->backend->upload(run->backend, kz_state_memory(&each->state, KZ_STATE_LIVE), tiles,
                             flags, tiles, tiles, 1);
    free(flags);
    return true;
}

typedef struct {
    kz_strip_filler *fill;
    const void *source;
    const kz_shape *shape;
    uint8_t *flags;
} flagging_source;

static bool holds_anyone(const uint32_t *counts, int count) {
    uint32_t any = 0;
    for (int i = 0; i < count; i++)
        any |= counts[i] == UINT32_MAX ? 0 : counts[i];
    return any;
}

static void fill_and_flag(const void *source, int first_row, int rows, void *cells) {
    const flagging_source *from = source;
    int cols = from->shape->cols;
    from->fill(from->source, first_row, rows, cells);
    for (int row = 0; row < rows; row++)
        for (int col = 0; col < cols; col += KZ_TILE_COLS)
            if (holds_anyone((const uint32_t *)cells + (size_t)row * cols + col,
                             cols - col < KZ_TILE_COLS ? cols - col : KZ_TILE_COLS))
                kz_flag_tile_of(from->flags, from->shape, first_row + row, col);
}

bool kz_upload_counts(kz_run *run, kz_plane plane, uint32_t padding, kz_state_name flags,
                      kz_strip_filler *fill, const void *source, kz_error *error) {
    size_t tiles = run->state.fields[flags].bytes;
    flagging_source from = {fill, source, &run->state.shape, kz_allocate(tiles, 1, error)};
    bool ok = from.flags &&
              kz_upload_map(run->backend, from.shape, plane, padding, fill_and_flag, &from, error);
    if (ok)
        run->backend->upload(run->backend, kz_state_memory(&run->state, flags), tiles, from.flags,
                             tiles, tiles, 1);
    free(from.flags);
    return ok;
}

void kz_fill_live_rates(kz_run *run) {
    kz_fill_rates(run->quantities, (kz_wanted_tiles){.flagged = {run->pass.population.live}});
}

void kz_fill_update_rates(kz_run *run, const kz_update *update) {
    kz_fill_rates(run->quantities,
                  (kz_wanted_tiles){.all = update->added.cells && !update->added.tiles,
                                    .flagged = {update->landed_tiles, update->added.tiles},
                                    .near = update->live_before});
}
