/* A plan of dispersal or movement, laid out where the passes read it. */
#pragma once

#include "dispersal/mixture.h"
#include "dispersal/plan.h"
#include "engine/dispersal/attraction.h"
#include "engine/dispersal/barriers.h"
#include "kernels/model/dispersal/travel.h"
#include "kernels/model/population/update.h"

typedef struct {
    const kz_kernels *kernels;
    kz_plan plan;
    kz_stencil stencil, own[KZ_MAX_KERNELS]; /* of dispersal; the second as in the plan */
    kz_jumps jumps;
    kz_barriers *barriers;      /* for each entry, or NULL */
    kz_attraction *attractions; /* for each jump, or NULL if none is attracted */
    kz_arena memory;
} kz_transport;

/* Its value in its highest month, where each layer is in the middle of its range. */
double kz_typical_peak(const kz_quantity *quantity, const kz_world *world);

/* About how many a crowded cell holds. It only decides how a kernel is split between stencil and
 * jumps. */
double kz_crowd_of(const kz_scenario *scenario, const kz_population *population,
                   const kz_world *world);

/* Plans dispersal for about the share `busy` of a population's propagules, on the host alone. */
bool kz_transport_plan(kz_transport *transport, kz_travellers who, double busy, kz_error *error);
size_t kz_transport_bytes(const kz_transport *transport);

/* Sends a plan of dispersal to the back end, or the jumps alone of any plan. */
bool kz_transport_send(kz_transport *transport, kz_quantity_maps *quantities, kz_error *error);
bool kz_transport_send_jumps(kz_transport *transport, kz_quantity_maps *quantities,
                             kz_error *error);

/* Brings the jumps up to the landscape's current step. */
bool kz_transport_follow(kz_transport *transport, kz_quantity_maps *quantities, kz_error *error);

void kz_transport_free(kz_transport *transport);
