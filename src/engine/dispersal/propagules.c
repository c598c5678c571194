#include "engine/dispersal/propagules.h"

#include "engine/dispersal/fft_dispersal.h"
#include "engine/dispersal/own_stencils.h"
#include "engine/interruption.h"
#include "engine/passes.h"

/* Says in `by_fft` whether a Fourier transform has done the stencil's part too. */
static bool send(kz_run *run, kz_update *update, bool *by_fft, kz_error *error) {
    update->stencil = run->dispersal.stencil;
    if (!kz_disperse_by_fft(run, update->parents, by_fft, error))
        return false;
    if (run->dispersal.plan.jump_count > 0) {
        if (!kz_transport_follow(&run->dispersal, run->quantities, error))
            return false;
        kz_launch_planned_jumps(run, update->parents, *by_fft);
    }
    return kz_jumps_are_complete(run->top, error) &&
           kz_gather_own_stencils(run, *by_fft, update, error);
}

bool kz_send_propagules(kz_run *run, kz_update *update, kz_error *error) {
    return send(run, update, &(bool){false}, error);
}

bool kz_disperse(kz_run *run, kz_parents parents, kz_error *error) {
    const kz_population_state *population = &run->pass.population;
    kz_update update = {
        .rule = KZ_UPDATE_PRESSURE,
        .shape = population->shape,
        .parents = parents,
        .pressure = kz_state_memory(&run->state, KZ_STATE_PRESSURE),
        .live_before = population->live,
        .live_after = population->live,
    };
    bool by_fft = false;
    if (!send(run, &update, &by_fft, error))
        return false;
    if (!by_fft || !update.stencil.empty)
        run->backend->update(run->backend, &update);
    return true;
}
