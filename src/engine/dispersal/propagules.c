#include "engine/dispersal/propagules.h"

#include "engine/dispersal/fft_dispersal.h"
#include "engine/dispersal/own_stencils.h"
#include "engine/dispersal/portions.h"
#include "engine/interruption.h"
#include "engine/passes.h"

/* One of several plans. It changes places with the run's own while it is in use. */
typedef struct {
    kz_transport transport;
    kz_fft_dispersal *fft;
} planned;

static void exchange(kz_run *run, planned *plan) {
    planned own = {run->dispersal, run->fft};
    run->dispersal = plan->transport;
    run->fft = plan->fft;
    *plan = own;
}

static bool send_plan(kz_run *run, kz_error *error) {
    return kz_transport_send(&run->dispersal, run->quantities, error) &&
           kz_fft_dispersal_open(run, error);
}

static bool open_plan(void *plan, kz_run *run, const kz_kernels *fixed, double busy,
                      kz_error *error) {
    kz_travellers who = {run->scenario, run->world, run->population, fixed};
    exchange(run, plan);
    bool ok = kz_transport_plan(&run->dispersal, who, busy, error) && send_plan(run, error);
    exchange(run, plan);
    return ok;
}

static void close_plan(void *plan) {
    kz_fft_dispersal_free(((planned *)plan)->fft);
    kz_transport_free(&((planned *)plan)->transport);
}

static size_t bytes_of(const kz_transport *transport, const kz_world *world) {
    kz_shape shape = kz_shape_of(world->grid.rows, world->grid.cols, false);
    return kz_transport_bytes(transport) + kz_fft_dispersal_bytes(&transport->plan, &shape);
}

static size_t plan_bytes(kz_travellers who, const kz_kernels *fixed, double busy) {
    kz_transport transport = {0};
    who.list = fixed;
    kz_transport_plan(&transport, who, busy, &(kz_error){0});
    size_t bytes = bytes_of(&transport, who.world);
    kz_transport_free(&transport);
    return bytes;
}

static const kz_planner PLANNER = {sizeof(planned), open_plan, close_plan, plan_bytes};

bool kz_plan_propagules(kz_transport *dispersal, const kz_scenario *scenario,
                        const kz_population *population, const kz_world *world, kz_error *error) {
    kz_travellers who = {scenario, world, population, &population->dispersal};
    if (!kz_kernels_change(who))
        return kz_transport_plan(dispersal, who, 1, error);
    kz_mixture mixture;
    bool ok = kz_mixture_of(&mixture, who, NULL, error);
    dispersal->plan = (kz_plan){.changes = true, .in_portions = mixture.in_portions};
    return ok;
}

size_t kz_propagules_bytes(const kz_transport *dispersal, const kz_scenario *scenario,
                           const kz_population *population, const kz_world *world) {
    kz_travellers who = {scenario, world, population, &population->dispersal};
    if (dispersal->plan.changes)
        return kz_portions_bytes(who, &PLANNER);
    return world ? bytes_of(dispersal, world) : 0;
}

bool kz_propagules_open(kz_run *run, kz_error *error) {
    if (!run->dispersal.plan.changes)
        return send_plan(run, error);
    run->portions = kz_portions_open(run, &run->population->dispersal, &PLANNER, error);
    return run->portions;
}

void kz_propagules_close(kz_run *run) {
    kz_portions_close(run->portions);
    kz_fft_dispersal_free(run->fft);
    kz_transport_free(&run->dispersal);
    run->portions = NULL;
    run->fft = NULL;
    run->dispersal = (kz_transport){0};
}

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

/* A population that may have several portions is not fused. */
static bool send_whole(kz_run *run, void *plan, const kz_portion *portion, void *update,
                       kz_error *error) {
    (void)portion;
    exchange(run, plan);
    bool ok = send(run, update, &(bool){false}, error);
    exchange(run, plan);
    return ok;
}

bool kz_send_propagules(kz_run *run, kz_update *update, kz_error *error) {
    return run->portions ? kz_send_portions(run, run->portions, send_whole, update, error)
                         : send(run, update, &(bool){false}, error);
}

static bool disperse(kz_run *run, kz_parents parents, kz_error *error) {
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

static bool disperse_portion(kz_run *run, void *plan, const kz_portion *portion, void *all,
                             kz_error *error) {
    kz_parents parents = *(const kz_parents *)all;
    if (portion) {
        kz_portion *pass = &run->pass.with.portion;
        *pass = *portion;
        pass->parents = parents;
        pass->pressure = kz_state_memory(&run->state, KZ_STATE_PRESSURE);
        kz_run_pass(run, KZ_PASS_PORTION_PROPAGULES, true);
        parents = (kz_parents){.output = portion->scratch[0]};
    }
    if (!plan)
        return true;
    exchange(run, plan);
    bool ok = disperse(run, parents, error);
    exchange(run, plan);
    return ok;
}

bool kz_disperse(kz_run *run, kz_parents parents, kz_error *error) {
    return run->portions ? kz_send_portions(run, run->portions, disperse_portion, &parents, error)
                         : disperse(run, parents, error);
}
