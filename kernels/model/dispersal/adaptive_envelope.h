/* An envelope of the kernel times the attraction that is built for one source, for when other
 * proposals fail. The map is cut into squares over which the kernel varies little, each weighted by
 * its attraction times the kernel's highest density there. */
#pragma once

#include "kernels/model/core/tiles.h"
#include "kernels/model/dispersal/jump_density.h"
#include "kernels/model/dispersal/jump_pyramid.h"

/* A jump with no accepted destination after so many envelopes or tries is blocked. */
enum { KZ_PROPOSALS = 8, KZ_MOST_ENVELOPES = 1 << 12, KZ_MOST_TRIES = 1 << 25 };

typedef struct {
    const kz_jump_kernel *jump;
    const kz_shape *shape;
    kz_stream *stream;
    int row, col;
    double width, height; /* of a cell */
    kz_heading wind;
} kz_attraction_sampler;

/* A square of the map or, where that wraps, of a copy beside it. */
typedef struct {
    kz_square square;
    int from_row, from_col; /* the source, from the corner of that copy */
} kz_region;

typedef struct {
    kz_region region;
    double density;    /* the envelope's height there */
    double replace_at; /* reservoir sampling: the total at which a later region replaces it */
} kz_proposal;

typedef struct {
    double total;       /* of the regions' weights */
    double lower_bound; /* of the true weights, roughly */
    kz_proposal proposals[KZ_PROPOSALS];
} kz_envelope;

KZ_RULE double kz_attraction_after(const kz_attraction_sampler *sampler, kz_shift shift) {
    kz_square cell = {0, sampler->row, sampler->col};
    return kz_take_shift(sampler->shape, shift, &cell.row, &cell.col)
               ? kz_attraction_in(sampler->jump, sampler->shape, cell)
               : 0;
}

KZ_RULE bool kz_accepts_shift(const kz_attraction_sampler *sampler, kz_shift shift) {
    double attraction = kz_attraction_after(sampler, shift);
    double most = kz_places_table(sampler->jump)[KZ_MOST_ATTRACTION];
    return attraction > 0 && kz_uniform(sampler->stream) * most <= attraction;
}

/* A GPU has so many loads in flight together. */
enum { KZ_NEAR_AT_ONCE = 7 };

/* The attraction of so many cells of a row, from `col` on. */
KZ_RULE void kz_load_near_attraction(const float *line, const kz_shape *shape, int col,
                                     float values[KZ_NEAR_AT_ONCE]) {
    if (col >= 0 && col + KZ_NEAR_AT_ONCE <= shape->cols) {
        KZ_UNROLL
        for (int i = 0; i < KZ_NEAR_AT_ONCE; i++)
            values[i] = line[col + i];
        return;
    }
    KZ_UNROLL
    for (int i = 0; i < KZ_NEAR_AT_ONCE; i++) {
        int at = shape->wrap ? kz_wrapped(col + i, shape->cols) : col + i;
        values[i] = at >= 0 && at < shape->cols ? line[at] : 0.0F;
    }
}

/* Adds up the weights of the near offsets until they reach `enough`, and says where. */
KZ_RULE double kz_sum_near_weights(const kz_attraction_sampler *sampler, double enough,
                                   kz_shift *reached) {
    kz_offsets near = sampler->jump->near;
    const int side = 2 * near.reach_cols + 1;
    const double *chances = kz_kernel_table(sampler->jump) + near.at;
    const kz_shape *shape = sampler->shape;
    double sum = 0;
    int last_row = 0;
    int last_col = -1;
    for (int rows = -near.reach_rows; rows <= near.reach_rows && sum < enough;
         rows++, chances += side) {
        int row = shape->wrap ? kz_wrapped(sampler->row + rows, shape->rows) : sampler->row + rows;
        for (int first = 0; row >= 0 && row < shape->rows && first < side;
             first += KZ_NEAR_AT_ONCE) {
            float values[KZ_NEAR_AT_ONCE];
            kz_load_near_attraction(sampler->jump->attraction.map + kz_cell(shape, row, 0), shape,
                                    sampler->col - near.reach_cols + first, values);
            KZ_UNROLL
            for (int i = 0; i < KZ_NEAR_AT_ONCE; i++) {
                bool within = first + i < side;
                double weight = chances[within ? first + i : first] * (within ? values[i] : 0.0F);
                bool taken = (sum < enough) & (weight > 0);
                last_row = taken ? rows : last_row;
                last_col = taken ? first + i : last_col;
                sum += weight;
            }
        }
    }
    if (last_col >= 0) {
        reached->rows = last_row;
        reached->cols = last_col - near.reach_cols;
    }
    return sum;
}

KZ_RULE kz_box kz_box_of(const kz_attraction_sampler *sampler, kz_region region) {
    int side = 1 << region.square.level;
    int row = region.square.row * side;
    int col = region.square.col * side;
    int rows = side < sampler->shape->rows - row ? side : sampler->shape->rows - row;
    int cols = side < sampler->shape->cols - col ? side : sampler->shape->cols - col;
    double margin = sampler->jump->start_anywhere ? 1 : 0.5;
    kz_box box = {(col - region.from_col - margin) * sampler->width,
                  (col + cols - 1 - region.from_col + margin) * sampler->width,
                  (region.from_row - (row + rows - 1) - margin) * sampler->height,
                  (region.from_row - row + margin) * sampler->height};
    return box;
}

/* Adds a region to the envelope. False if its bound is loose and its weight large: it must then be
 * split in quarters. */
KZ_RULE bool kz_add_region(const kz_attraction_sampler *sampler, kz_region region,
                           kz_envelope *envelope) {
    double attraction = kz_attraction_in(sampler->jump, sampler->shape, region.square);
    if (!(attraction > 0))
        return true;
    kz_density_range range =
        kz_density_in(sampler->jump, sampler->wind, kz_box_of(sampler, region), 0);
    double amount = attraction * sampler->width * sampler->height;
    if (region.square.level > 0 && range.high > 16 * range.low &&
        amount * range.high > envelope->lower_bound)
        return false;
    envelope->lower_bound += amount * range.low;
    envelope->total += amount * range.high;
    for (int i = 0; i < KZ_PROPOSALS; i++)
        if (envelope->total > envelope->proposals[i].replace_at) {
            kz_proposal proposal = {region, range.high,
                                    envelope->total / kz_uniform(sampler->stream)};
            envelope->proposals[i] = proposal;
        }
    return true;
}

KZ_RULE int kz_nearest_quarter(kz_region region) {
    int half = 1 << (region.square.level - 1);
    return 2 * (region.from_row >= (2 * region.square.row + 1) * half) +
           (region.from_col >= (2 * region.square.col + 1) * half);
}

/* Goes on to the next quarter of the smallest square that has one left. */
KZ_RULE bool kz_next_region(kz_region *region, int top_level) {
    while (region->square.level < top_level) {
        kz_square done = region->square;
        kz_square whole = {done.level + 1, done.row / 2, done.col / 2};
        region->square = whole;
        int nearest = kz_nearest_quarter(*region);
        int order = (2 * (done.row % 2) + done.col % 2) ^ nearest;
        if (order < 3) {
            region->square = kz_quarter_of(whole, (order + 1) ^ nearest);
            return true;
        }
    }
    return false;
}

/* Near quarters come first: they raise the lower bound, so fewer far ones are split. */
KZ_RARE void kz_build_envelope(const kz_attraction_sampler *sampler, double near,
                               kz_envelope *envelope) {
    envelope->total = 0;
    envelope->lower_bound = near;
    for (int i = 0; i < KZ_PROPOSALS; i++)
        envelope->proposals[i].replace_at = 0;
    const kz_shape *shape = sampler->shape;
    kz_square whole = kz_whole_map(sampler->jump);
    int copies = sampler->jump->rings.count == 0 ? 0 : shape->wrap ? 9 : 1;
    for (int copy = 0; copy < copies; copy++) {
        kz_region region = {whole, sampler->row + ((copy / 3 + 1) % 3 - 1) * shape->rows,
                            sampler->col + ((copy + 1) % 3 - 1) * shape->cols};
        do {
            while (!kz_add_region(sampler, region, envelope))
                region.square = kz_quarter_of(region.square, kz_nearest_quarter(region));
        } while (kz_next_region(&region, whole.level));
    }
}

/* Proposes a place in a region, and gives its chance of being accepted: 0 unless it is `beyond` so
 * many metres. */
KZ_RULE double kz_propose_in(const kz_attraction_sampler *sampler, kz_proposal proposal,
                             double beyond, kz_shift *shift) {
    const kz_jump_kernel *jump = sampler->jump;
    kz_square cell = kz_pick_cell(jump, sampler->shape, sampler->stream, proposal.region.square);
    shift->rows = cell.row - proposal.region.from_row;
    shift->cols = cell.col - proposal.region.from_col;
    double south = (double)shift->rows + kz_fraction(sampler->stream);
    double east = (double)shift->cols + kz_fraction(sampler->stream);
    south -= kz_draw_start(jump, sampler->stream);
    east -= kz_draw_start(jump, sampler->stream);
    east *= sampler->width;
    south *= sampler->height;
    return kz_length_of(east, south) > beyond
               ? kz_density_at(jump, sampler->wind, east, -south) / proposal.density
               : 0;
}

/* Each try is a near offset, a region of the envelope or beyond the rings, in proportion to their
 * weights. */
KZ_RULE bool kz_sample_envelope(const kz_attraction_sampler *sampler, kz_shift *shift) {
    const kz_jump_kernel *jump = sampler->jump;
    double near = kz_sum_near_weights(sampler, INFINITY, shift);
    double beyond = jump->rings.beyond * kz_places_table(jump)[KZ_MOST_ATTRACTION];
    kz_envelope envelope;
    int envelopes = 0;
    int proposals = 0;
    for (int tries = 0; tries < KZ_MOST_TRIES && envelopes < KZ_MOST_ENVELOPES; tries++) {
        if (proposals == 0) {
            kz_build_envelope(sampler, near, &envelope);
            envelopes++;
            proposals = KZ_PROPOSALS;
        }
        double drawn = kz_uniform(sampler->stream) * (near + envelope.total + beyond);
        if (!(drawn > 0))
            return false;
        if (drawn <= near)
            return kz_sum_near_weights(sampler, drawn, shift) > 0;
        if (drawn <= near + envelope.total) {
            double accepted = kz_propose_in(sampler, envelope.proposals[--proposals], 0, shift);
            if (kz_uniform(sampler->stream) < accepted)
                return true;
            continue;
        }
        double chance = kz_uniform(sampler->stream) * jump->rings.beyond;
        *shift = kz_radial_shift(jump, sampler->shape, sampler->stream, chance);
        if (kz_accepts_shift(sampler, *shift))
            return true;
    }
    return false;
}
