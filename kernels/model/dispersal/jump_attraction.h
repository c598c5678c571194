/* Draws a destination in proportion to the kernel times its attraction, by rejection.
 *
 * Proposals come from the kernel alone or from the fixed envelope, whichever should cost less. If
 * they are seldom accepted, an envelope is built for this source. An accepted proposal has the
 * right distribution whatever was rejected before it, so the rejected may decide when to give up.
 */
#pragma once

#include "kernels/model/dispersal/adaptive_envelope.h"
#include "kernels/model/dispersal/fixed_envelope.h"

/* In proposals from the kernel: the cost of one from the fixed envelope, of an adaptive envelope,
 * and what is spent on proposals in any case. A matrix's offsets are summed so many for each. */
enum { KZ_FIXED_COST = 4, KZ_ADAPTIVE_COST = 1024, KZ_LEAST_SPENT = 16, KZ_OFFSETS_PER_COST = 8 };

/* Each of these gives its proposal's chance of being accepted. */
KZ_RULE double kz_propose_by_kernel(const kz_attraction_sampler *sampler, kz_kernel_part part,
                                    kz_shift *shift) {
    const kz_jump_kernel *jump = sampler->jump;
    const double *places = kz_places_table(jump);
    double chance = kz_uniform(sampler->stream);
    if (jump->kind == KZ_JUMP_RADIAL) {
        *shift = kz_radial_shift(jump, sampler->shape, sampler->stream,
                                 part == KZ_FAR_PART ? chance * places[KZ_FAR_SHARE] : chance);
    } else {
        size_t at = part == KZ_FAR_PART ? (size_t)places[KZ_FAR_CHANCES] : jump->matrix.at;
        *shift =
            kz_offset_shift(jump->matrix, kz_last_at_least(kz_kernel_table(jump) + at,
                                                           kz_offset_count(jump->matrix), chance));
    }
    return kz_attraction_after(sampler, *shift) / places[KZ_MOST_ATTRACTION];
}

/* `near` is the weight of the near offsets, and `listed` that of the envelope. */
KZ_RULE double kz_propose_by_envelope(const kz_attraction_sampler *sampler, kz_kernel_part part,
                                      double near, double listed, kz_shift *shift) {
    const kz_jump_kernel *jump = sampler->jump;
    double drawn = kz_uniform(sampler->stream) * (near + listed);
    double chance = 1;
    if (drawn <= near) {
        kz_sum_near_weights(sampler, drawn, shift);
    } else {
        kz_proposal proposal = {{{0, 0, 0}, sampler->row, sampler->col}, 0, 0};
        proposal.density = kz_pick_listed(jump, sampler->shape, part, sampler->row, sampler->col,
                                          kz_lower(drawn - near, listed), &proposal.region.square) *
                           jump->rows_per_metre * jump->cols_per_metre;
        double beyond = part == KZ_FAR_PART ? kz_places_table(jump)[KZ_FAR_RADIUS] : 0;
        chance = kz_propose_in(sampler, proposal, beyond, shift);
    }
    return chance;
}

typedef enum { KZ_SEARCHING, KZ_ACCEPTED, KZ_GIVEN_UP, KZ_NOTHING_ATTRACTS } kz_search_state;

/* One jump's proposals so far. */
typedef struct {
    kz_search_state state;
    kz_shift shift;
    double near, listed; /* as kz_propose_by_envelope takes them */
    double expected;     /* the number of proposals that should have been accepted */
    int spent;
    bool far; /* the next is from the bound on the far part */
} kz_destination_search;

KZ_RULE kz_attraction_sampler kz_sampler_of(const kz_jump_kernel *jump, const kz_shape *shape,
                                            kz_stream *stream, int row, int col) {
    kz_attraction_sampler sampler = {jump, shape, stream, row, col, 0, 0, {0, 1}};
    if (jump->kind == KZ_JUMP_RADIAL) {
        sampler.width = 1 / jump->cols_per_metre;
        sampler.height = 1 / jump->rows_per_metre;
        if (jump->rings.concentration > 0)
            sampler.wind = kz_heading_of(jump->toward);
    }
    return sampler;
}

KZ_RULE int kz_search_budget(const kz_jump_kernel *jump) {
    return jump->kind == KZ_JUMP_RADIAL
               ? KZ_ADAPTIVE_COST
               : (int)(kz_offset_count(jump->matrix) / KZ_OFFSETS_PER_COST);
}

/* Where a stencil has carried the near part, a jump stands for the bound on the far part. So it
 * first makes one proposal from that bound, and if that is rejected it starts afresh. */
KZ_RULE kz_destination_search kz_begin_search(const kz_attraction_sampler *sampler) {
    const kz_jump_kernel *jump = sampler->jump;
    double most = kz_places_table(jump)[KZ_MOST_ATTRACTION];
    kz_destination_search search = {KZ_SEARCHING, {0, 0}, INFINITY, 0, 0, 0, false};
    search.listed =
        kz_fixed_weight(jump, sampler->shape, KZ_WHOLE_KERNEL, sampler->row, sampler->col);
    if (KZ_FIXED_COST * search.listed < most)
        search.near = kz_sum_near_weights(sampler, INFINITY, &search.shift);
    search.far =
        jump->scales && jump->scales[kz_cell(sampler->shape, sampler->row, sampler->col)] > 0;
    if (!(most > 0) || search.near + search.listed == 0)
        search.state = KZ_NOTHING_ATTRACTS;
    else if (!search.far && kz_search_budget(jump) == 0)
        search.state = KZ_GIVEN_UP;
    return search;
}

/* Makes one proposal. */
KZ_RULE void kz_continue_search(const kz_attraction_sampler *sampler,
                                kz_destination_search *search) {
    const kz_jump_kernel *jump = sampler->jump;
    bool far = search->far;
    kz_kernel_part part = far ? KZ_FAR_PART : KZ_WHOLE_KERNEL;
    double near = far ? 0 : search->near;
    double listed = far ? kz_fixed_weight(jump, sampler->shape, part, sampler->row, sampler->col)
                        : search->listed;
    bool fixed = far ? listed < kz_even_far_bound(jump)
                     : KZ_FIXED_COST * (near + listed) < kz_places_table(jump)[KZ_MOST_ATTRACTION];
    double chance = fixed ? kz_propose_by_envelope(sampler, part, near, listed, &search->shift)
                          : kz_propose_by_kernel(sampler, part, &search->shift);
    if (!far) {
        search->spent += fixed ? KZ_FIXED_COST : 1;
        search->expected += fixed ? chance + near / (near + listed) : chance;
    }
    search->far = false;
    int budget = kz_search_budget(jump);
    if (chance >= 1 || (chance > 0 && kz_uniform(sampler->stream) <= chance))
        search->state = KZ_ACCEPTED;
    else if (search->spent >= budget ||
             (search->spent >= KZ_LEAST_SPENT && search->expected * budget <= search->spent))
        search->state = KZ_GIVEN_UP;
}

/* Arguments go by value, so that the caller's can stay in registers. */
typedef struct {
    bool found;
    kz_shift shift;
    kz_stream stream;
} kz_attracted_shift;

KZ_RARE kz_attracted_shift kz_sample_slowly(kz_attraction_sampler sampler, kz_stream stream) {
    kz_attracted_shift result = {false, {0, 0}, stream};
    sampler.stream = &result.stream;
    result.found = kz_sample_envelope(&sampler, &result.shift);
    return result;
}

/* Of a search that has stopped. */
KZ_RULE kz_attracted_shift kz_end_search(kz_attraction_sampler sampler,
                                         const kz_destination_search *search) {
    kz_attracted_shift result = {search->state == KZ_ACCEPTED, search->shift, *sampler.stream};
    sampler.stream = NULL;
    return search->state == KZ_GIVEN_UP ? kz_sample_slowly(sampler, result.stream) : result;
}

KZ_RARE kz_attracted_shift kz_sample_attracted(const kz_jump_kernel *jump, const kz_shape *shape,
                                               kz_stream stream, int row, int col) {
    if (jump->kind == KZ_JUMP_UNIFORM) {
        kz_square cell = kz_pick_cell(jump, shape, &stream, kz_whole_map(jump));
        kz_attracted_shift result = {true, {cell.row - row, cell.col - col}, stream};
        return result;
    }
    kz_attraction_sampler sampler = kz_sampler_of(jump, shape, &stream, row, col);
    kz_destination_search search = kz_begin_search(&sampler);
    while (search.state == KZ_SEARCHING)
        kz_continue_search(&sampler, &search);
    return kz_end_search(sampler, &search);
}

/* False if nothing within the kernel's reach attracts. */
KZ_RULE bool kz_draw_attracted(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                               int row, int col, kz_shift *shift) {
    if (!(jump->attraction.number > 0 && kz_places_table(jump)[KZ_MOST_ATTRACTION] > 0))
        return false;
    kz_attracted_shift result = kz_sample_attracted(jump, shape, *stream, row, col);
    *stream = result.stream;
    *shift = result.shift;
    return result.found;
}
