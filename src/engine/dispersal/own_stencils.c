#include "engine/dispersal/own_stencils.h"

#include "kernels/model/dispersal/path_pass.h"

/* `gather` is the pass that the entry would take on open and even land. */
static void gather_entry(kz_run *run, int entry, kz_update *gather) {
    kz_backend *backend = run->backend;
    kz_barriers *entries = run->dispersal.barriers;
    const kz_barrier_mapping *barriers = kz_barriers_now(entries, entry, run->quantities);
    bool crosses = barriers && entries[entry].tree.step_count > 0;
    gather->omitted = crosses ? barriers->maps.near : NULL;
    backend->update(backend, gather);
    if (crosses)
        backend->add_paths(backend, &(kz_path_pass){.shape = gather->shape,
                                                    .parents = gather->parents,
                                                    .permeability = barriers->permeability,
                                                    .attraction = gather->attraction,
                                                    .maps = barriers->maps,
                                                    .live = gather->live_before,
                                                    .pressure = gather->pressure,
                                                    .pressure_tiles = gather->live_after,
                                                    .tree = entries[entry].tree});
}

/* Under attraction, a cell's output is divided by its normaliser, and a cell's sum is multiplied by
 * its attraction. False if nothing attracts in this step. */
static bool take_attraction(const kz_transport *dispersal, int entry, kz_update *gather) {
    gather->parents.scales = gather->attraction = NULL;
    for (int i = 0; i < dispersal->jumps.count; i++) {
        const kz_jump_kernel *jump = &dispersal->jumps.jumps[i];
        if (dispersal->plan.entry_of_jump[i] != entry || !jump->scales)
            continue;
        gather->parents.scales = jump->scales;
        gather->attraction = jump->attraction.map;
        return jump->attraction.number > 0;
    }
    return true;
}

bool kz_gather_own_stencils(kz_run *run, bool after_fft, kz_update *update, kz_error *error) {
    const kz_transport *dispersal = &run->dispersal;
    if (!after_fft && dispersal->plan.own_count == 0)
        return true;
    float *pressure = kz_state_memory(&run->state, KZ_STATE_PRESSURE);
    uint8_t *tiles = after_fft ? NULL : kz_state_memory(&run->state, KZ_STATE_PRESSURE_TILES);
    kz_blocking blocking = dispersal->plan.blocking;
    if (after_fft && !blocking.barred)
        update->stencil = (kz_stencil){.empty = true};
    if (!after_fft)
        kz_state_clear(&run->state, run->backend, KZ_STATE_PRESSURE_TILES);
    update->added = (kz_added_pressure){pressure, tiles};
    kz_update gather = {.rule = KZ_UPDATE_PRESSURE,
                        .shape = update->shape,
                        .parents = update->parents,
                        .added = update->added,
                        .pressure = pressure,
                        .live_before = update->live_before,
                        .live_after = tiles ? tiles : run->pass.population.live};
    for (int i = 0; i < dispersal->plan.own_count; i++) {
        if (after_fft && blocking.barred && dispersal->plan.own[i].entry == blocking.entry)
            continue;
        gather.stencil = dispersal->own[i];
        if (take_attraction(dispersal, dispersal->plan.own[i].entry, &gather))
            gather_entry(run, dispersal->plan.own[i].entry, &gather);
    }
    return kz_quantity_maps_are_sound(run->quantities, error);
}
