#include "engine/dispersal/transport.h"

#include "dispersal/pyramid.h"
#include "kernels/model/dispersal/jump_pyramid.h"
#include "scenario/quantity.h"

#include <stdlib.h>

_Static_assert((int)KZ_MAX_KERNELS == (int)KZ_JUMP_SLOTS, "the passes hold every jump kernel");
_Static_assert((int)KZ_MAX_REACH <= (int)KZ_TILE_ROWS, "a stencil reaches only the next tile");

/* Where capacity refuses no one, the plan still needs a guess at a crowded cell. */
#define UNBOUNDED_CROWD 100.0
#define MOST_GROWN 1e6

double kz_typical_peak(const kz_quantity *quantity, const kz_world *world) {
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

/* About how many a cell holds in a typical step, after an introduction that nothing crowds. */
static double grown_count(const kz_scenario *scenario, const kz_population *population,
                          const kz_introduction *introduction, const kz_world *world) {
    double count = introduction->count;
    if (introduction->kind == KZ_AT_LAYER)
        count *= kz_typical_peak(&introduction->amount, world);
    /* A generation passes through every stage. */
    double offspring = kz_typical_peak(&population->establishment, world);
    double fecundity = 0;
    double staying = 1;
    for (int i = 0; i < population->stage_count; i++) {
        const kz_stage *stage = &population->stages[i];
        double survival = kz_typical_peak(&stage->survival, world);
        double advance = stage->duration > 0
                             ? fmin(kz_typical_peak(&stage->develop, world) / stage->duration, 1)
                             : kz_typical_peak(&stage->advance, world);
        offspring *= i + 1 < population->stage_count ? survival * advance : 1;
        fecundity = fmax(fecundity, kz_typical_peak(&stage->fecundity, world));
        staying = fmin(staying, survival * (1 - advance));
    }
    double growth = staying + pow(offspring * fecundity, 1.0 / population->stage_count);
    /* The last steps have the most, and by then they have spread over more cells. */
    double steps = fmax(scenario->steps - introduction->step, 1);
    return fmax(count, fmin(count * pow(growth, steps - 1) / (steps * steps), MOST_GROWN));
}

double kz_crowd_of(const kz_scenario *scenario, const kz_population *population,
                   const kz_world *world) {
    double crowd = world->capacities[population->index].mean / 2;
    if (population->competition == KZ_COMPETITION_NONE) {
        crowd = UNBOUNDED_CROWD;
        for (int i = 0; i < population->introduction_count; i++) {
            double count = grown_count(scenario, population, &population->introductions[i], world);
            /* GCC 12 for Arm crashes on fmax here. */
            crowd = count > crowd ? count : crowd;
        }
    }
    return crowd;
}

/* About how many propagules a crowded cell sends in a step. */
static double output_of(const kz_scenario *scenario, const kz_population *population,
                        const kz_world *world) {
    double fecundity = 0;
    for (int i = 0; i < population->stage_count; i++)
        fecundity = fmax(fecundity, kz_typical_peak(&population->stages[i].fecundity, world));
    return kz_crowd_of(scenario, population, world) * fecundity;
}

bool kz_transport_plan(kz_transport *transport, kz_travellers who, double busy, kz_error *error) {
    transport->kernels = who.list;
    return kz_plan_make_dispersal(&transport->plan, who.list, who.world, who.scenario->grid.wrap,
                                  busy * output_of(who.scenario, who.population, who.world), error);
}

size_t kz_transport_bytes(const kz_transport *transport) {
    const kz_plan *plan = &transport->plan;
    size_t bytes = 0;
    for (int i = 0; i < plan->jump_count; i++) {
        for (int lookup = 0; lookup < KZ_LOOKUPS; lookup++)
            bytes += kz_lookup_room(&plan->jumps[i], lookup) * sizeof(double);
        int entry = plan->entry_of_jump[i];
        kz_shape shape = kz_shape_of(plan->world->grid.rows, plan->world->grid.cols, false);
        if (kz_is_attracted(&plan->jumps[i]))
            bytes += kz_attraction_bytes(&transport->kernels->entries[entry].attraction, &shape,
                                         kz_plan_own_stencil(plan, entry));
    }
    return bytes + kz_barriers_bytes(plan, transport->kernels);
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
        }
    }
    kz_copy_taps(stencil, taps);
    stencil->taps = kz_arena_upload(arena, taps, count * sizeof *taps, error);
    free(taps);
    return stencil->taps;
}

/* The stencil that gathers from the cells to which an entry sends. */
static bool send_reversed(const kz_own_stencil *own, kz_stencil *stencil, kz_arena *arena,
                          kz_error *error) {
    size_t count = kz_offset_count((kz_offsets){0, own->reach_rows, own->reach_cols});
    double *weights = kz_allocate(count, sizeof *weights, error);
    for (size_t i = 0; weights && i < count; i++)
        weights[i] = own->weights[count - 1 - i];
    bool ok =
        weights && send_stencil(weights, own->reach_rows, own->reach_cols, stencil, arena, error);
    free(weights);
    return ok;
}

static bool open_attraction(kz_transport *transport, int jump, kz_quantity_maps *quantities,
                            kz_error *error) {
    const kz_plan *plan = &transport->plan;
    const kz_own_stencil *own = kz_plan_own_stencil(plan, plan->entry_of_jump[jump]);
    if (!transport->attractions &&
        !(transport->attractions = kz_allocate(KZ_MAX_KERNELS, sizeof(kz_attraction), error)))
        return false;
    kz_attraction *attraction = &transport->attractions[jump];
    return kz_attraction_open(attraction, &plan->jumps[jump], own, &quantities->shape,
                              &transport->memory, error) &&
           (!own || send_reversed(own, &attraction->reversed, &transport->memory, error));
}

/* Makes the lookups of `jump`, which is a copy of `planned`, those on the back end. */
static bool send_lookups(const kz_jump_kernel *planned, kz_jump_kernel *jump, kz_arena *arena,
                         kz_error *error) {
    for (int i = 0; i < KZ_LOOKUPS; i++) {
        kz_lookup lookup = planned->lookups[i];
        size_t bytes = lookup.length * sizeof(double);
        if (!lookup.numbers)
            continue;
        double *room = kz_arena_allocate(arena, kz_lookup_room(planned, i) * sizeof *room, error);
        if (!room)
            return false;
        arena->backend->upload(arena->backend, room, bytes, lookup.numbers, bytes, bytes, 1);
        jump->lookups[i].numbers = room;
    }
    return true;
}

bool kz_transport_send_jumps(kz_transport *transport, kz_quantity_maps *quantities,
                             kz_error *error) {
    kz_jumps *jumps = &transport->jumps;
    transport->memory.backend = quantities->arena->backend;
    for (; jumps->count < transport->plan.jump_count; jumps->count++) {
        kz_jump_kernel *jump = &jumps->jumps[jumps->count];
        *jump = transport->plan.jumps[jumps->count];
        jumps->share += jump->share;
        if (!send_lookups(&transport->plan.jumps[jumps->count], jump, &transport->memory, error) ||
            (kz_is_attracted(jump) && !open_attraction(transport, jumps->count, quantities, error)))
            return false;
    }
    return transport->barriers || kz_barriers_open(&transport->barriers, &transport->plan,
                                                   transport->kernels, quantities, error);
}

bool kz_transport_send(kz_transport *transport, kz_quantity_maps *quantities, kz_error *error) {
    const kz_plan *plan = &transport->plan;
    bool ok = kz_transport_send_jumps(transport, quantities, error) &&
              send_stencil(plan->weights, plan->reach_rows, plan->reach_cols, &transport->stencil,
                           &transport->memory, error);
    for (int i = 0; ok && i < plan->own_count; i++)
        ok = send_stencil(plan->own[i].weights, plan->own[i].reach_rows, plan->own[i].reach_cols,
                          &transport->own[i], &transport->memory, error);
    return ok;
}

bool kz_transport_follow(kz_transport *transport, kz_quantity_maps *quantities, kz_error *error) {
    for (int i = 0; i < transport->plan.jump_count; i++) {
        kz_jump_kernel *jump = &transport->jumps.jumps[i];
        const kz_kernel *entry =
            kz_entry_as_given(&transport->kernels->entries[transport->plan.entry_of_jump[i]]);
        jump->permeability = kz_field_now(quantities, &entry->permeability);
        const kz_barrier_mapping *barriers =
            kz_barriers_now(transport->barriers, transport->plan.entry_of_jump[i], quantities);
        jump->clearance = barriers ? barriers->maps.clearance : NULL;
        if (kz_is_attracted(jump) &&
            !kz_attraction_follow(&transport->attractions[i], &entry->attraction, jump, quantities,
                                  error))
            return false;
    }
    return kz_quantity_maps_are_sound(quantities, error);
}

void kz_transport_free(kz_transport *transport) {
    free(transport->attractions);
    transport->attractions = NULL;
    kz_plan_free(&transport->plan);
    kz_barriers_free(transport->barriers);
    transport->barriers = NULL;
    kz_arena_release(&transport->memory);
}
