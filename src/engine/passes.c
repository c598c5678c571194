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

void kz_launch_jumps(kz_run *run, kz_jump_pass jump_pass) {
    if (jump_pass.jumps.count == 0)
        return;
    jump_pass.landed = kz_state_memory(&run->state, KZ_STATE_LANDED);
    jump_pass.landed_tiles =
        kz_state_memory(&run->state, run->state.fused ? KZ_STATE_LANDED_TILES : KZ_STATE_LIVE);
    run->pass.with.jump_pass = jump_pass;
    kz_run_pass(run, KZ_PASS_JUMP, true);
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
    run->backend->upload(run->backend, kz_state_memory(&run->state, KZ_STATE_LIVE), tiles, flags,
                         tiles, tiles, 1);
    free(flags);
    return true;
}
