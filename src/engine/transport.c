#include "engine/transport.h"

#include "scenario/quantity.h"

#include <stdlib.h>

_Static_assert((int)KZ_MAX_KERNELS == (int)KZ_JUMP_SLOTS, "the passes hold every jump kernel");
_Static_assert((int)KZ_MAX_REACH <= (int)KZ_TILE_ROWS, "a stencil reaches only the next tile");

/* Where capacity refuses no one, the plan still needs a guess at a crowded cell. */
#define UNBOUNDED_CROWD 100.0

static double peak_of(const kz_quantity *quantity, const kz_world *world) {
    double peak = 0;
    for (int month = kz_months_to_compare(quantity); month > 0; month--) {
        kz_product product = kz_quantity_in_month(quantity, month);
        for (int i = 0; i < product.term_count; i++) {
            const kz_layer *layer = &world->layers[product.terms[i].layer];
            product.number *= kz_factor_value(&product.terms[i], (layer->min + layer->max) / 2);
        }
        peak = fmax(peak, product.number);
    }
    return peak;
}

/* About how many a crowded cell sends in a step. It only decides how a kernel is split between
 * stencil and jumps. */
static double output_of(const kz_scenario *scenario, int stage, const kz_world *world) {
    const kz_population *population = &scenario->population;
    double crowd = world->mean_capacity / 2;
    if (population->competition == KZ_COMPETITION_NONE) {
        crowd = UNBOUNDED_CROWD;
        /* GCC 12 for Arm crashes on fmax here. */
        for (int i = 0; i < scenario->introduction_count; i++)
            if (scenario->introductions[i].count > crowd)
                crowd = scenario->introductions[i].count;
    }
    if (stage >= 0)
        return crowd;
    double fecundity = 0;
    for (int i = 0; i < population->stage_count; i++)
        fecundity = fmax(fecundity, peak_of(&population->stages[i].fecundity, world));
    return crowd * fecundity;
}

bool kz_transport_plan(kz_transport *transport, const kz_scenario *scenario, int stage,
                       const kz_world *world, kz_error *error) {
    transport->kernels =
        stage < 0 ? &scenario->dispersal : &scenario->population.stages[stage].movement;
    return (stage < 0 ? kz_plan_make_dispersal : kz_plan_make)(
        &transport->plan, transport->kernels, world, scenario->grid.wrap,
        output_of(scenario, stage, world), error);
}

size_t kz_transport_bytes(const kz_transport *transport) {
    size_t numbers = 0;
    for (int i = 0; i < transport->plan.jump_count; i++)
        for (int lookup = 0; lookup < KZ_LOOKUPS; lookup++)
            numbers += transport->plan.jumps[i].lookups[lookup].length;
    return numbers * sizeof(double) + kz_barriers_bytes(&transport->plan, transport->kernels);
}

/* `weights` are laid out as in a plan. A cell gathers from an offset what is sent to the opposite
 * one. */
static bool send_stencil(const double *weights, int reach_rows, int reach_cols, kz_stencil *stencil,
                         kz_arena *arena, kz_error *error) {
    *stencil = (kz_stencil){.reach_rows = reach_rows,
                            .reach_cols = reach_cols,
                            .halo = (reach_cols / 4 + 1) * 4,
                            .mirrored = true,
                            .empty = true};
    size_t count = kz_tap_index(stencil, reach_rows + KZ_TAP_MARGIN, stencil->halo);
    float *taps = kz_allocate(count, sizeof *taps, error);
    if (!taps)
        return false;
    for (int row = -reach_rows; row <= reach_rows; row++) {
        const double *sent = weights + (ptrdiff_t)(reach_rows - row) * (2 * reach_cols + 1);
        for (int col = -reach_cols; col <= reach_cols; col++) {
            float tap = (float)sent[reach_cols - col];
            taps[kz_tap_index(stencil, row, col)] = tap;
            stencil->mirrored &= tap == (float)sent[reach_cols + col];
            stencil->empty &= tap == 0;
            if (abs(row) <= KZ_NEAR_REACH && abs(col) <= KZ_NEAR_REACH)
                stencil->near[row + KZ_NEAR_REACH][col + KZ_NEAR_REACH] = tap;
        }
    }
    stencil->taps = kz_arena_upload(arena, taps, count * sizeof *taps, error);
    free(taps);
    return stencil->taps;
}

bool kz_transport_send_jumps(kz_transport *transport, kz_quantity_maps *quantities,
                             kz_error *error) {
    bool changed = false;
    if (!kz_plan_sum_attraction(&transport->plan, transport->kernels, quantities->landscape,
                                &changed, error))
        return false;
    kz_jumps *jumps = &transport->jumps;
    for (; jumps->count < transport->plan.jump_count; jumps->count++) {
        kz_jump_kernel *jump = &jumps->jumps[jumps->count];
        *jump = transport->plan.jumps[jumps->count];
        jumps->share += jump->share;
        for (kz_lookup *lookup = jump->lookups; lookup < jump->lookups + KZ_LOOKUPS; lookup++)
            if (lookup->numbers &&
                !(lookup->numbers = kz_arena_upload(quantities->arena, lookup->numbers,
                                                    lookup->length * sizeof(double), error)))
                return false;
    }
    return transport->barriers || kz_barriers_open(&transport->barriers, &transport->plan,
                                                   transport->kernels, quantities, error);
}

bool kz_transport_send(kz_transport *transport, kz_quantity_maps *quantities, kz_error *error) {
    const kz_plan *plan = &transport->plan;
    bool ok = kz_transport_send_jumps(transport, quantities, error) &&
              send_stencil(plan->weights, plan->reach_rows, plan->reach_cols, &transport->stencil,
                           quantities->arena, error);
    for (int i = 0; ok && i < plan->own_count; i++)
        ok = send_stencil(plan->own[i].weights, plan->own[i].reach_rows, plan->own[i].reach_cols,
                          &transport->own[i], quantities->arena, error);
    return ok;
}

bool kz_transport_follow(kz_transport *transport, kz_quantity_maps *quantities, kz_error *error) {
    bool changed = false;
    if (!kz_plan_sum_attraction(&transport->plan, transport->kernels, quantities->landscape,
                                &changed, error))
        return false;
    kz_backend *backend = quantities->arena->backend;
    for (int i = 0; i < transport->plan.jump_count; i++) {
        kz_jump_kernel *jump = &transport->jumps.jumps[i];
        const kz_kernel *entry = &transport->kernels->entries[transport->plan.entry_of_jump[i]];
        jump->permeability = kz_field_now(quantities, &entry->permeability);
        const kz_barrier_mapping *barriers =
            kz_barriers_now(transport->barriers, transport->plan.entry_of_jump[i], quantities);
        jump->clearance = barriers ? barriers->maps.clearance : NULL;
        jump->attraction = kz_field_now(quantities, &entry->attraction);
        for (int lookup = 0; changed && lookup < KZ_LOOKUPS; lookup++) {
            kz_lookup fresh = transport->plan.jumps[i].lookups[lookup];
            size_t bytes = fresh.length * sizeof(double);
            if (fresh.numbers)
                backend->upload(backend, (void *)jump->lookups[lookup].numbers, bytes,
                                fresh.numbers, bytes, bytes, 1);
        }
    }
    return kz_quantity_maps_are_sound(quantities, error);
}

void kz_transport_free(kz_transport *transport) {
    kz_plan_free(&transport->plan);
    free(transport->barriers);
    transport->barriers = NULL;
}
