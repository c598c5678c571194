/* The gather pass: the stencil, fused with all the rules of a population of one stage. */
#pragma once

#include "kernels/model/population/measure.h"
#include "kernels/model/population/produce.h"
#include "kernels/model/population/recruit.h"

enum { KZ_NEAR_REACH = 3, KZ_NEAR_SIDE = 2 * KZ_NEAR_REACH + 1, KZ_TAP_MARGIN = 3 };
enum { KZ_FOLDED_REACH = 11, KZ_FOLDED_ROWS = 2 * KZ_FOLDED_REACH + 3 };

/* A cell's propagule pressure is the sum, by fma from north-west to south-east, of each tap times
 * the output of the cell at its offset. Zero taps change nothing, so a back end may skip or add
 * them. A mirrored stencil stops at its middle column, and first adds each output to its mirror
 * image. */
typedef struct {
    int reach_rows, reach_cols;
    /* Columns run from -halo to halo - 1, and KZ_TAP_MARGIN rows of zeros lie above and below. */
    const float *taps;
    int halo;                               /* the next multiple of 4 above reach_cols */
    float near[KZ_NEAR_SIDE][KZ_NEAR_SIDE]; /* the taps again, if they reach no further */
    bool mirrored;                          /* the taps are the same from east to west */
    bool empty;                             /* every tap is 0, so no output need be read */
    /* The taps from the middle column east, after a row of zeros, if kz_can_fold. */
    float folded[KZ_FOLDED_ROWS][KZ_FOLDED_REACH + 1] __attribute__((aligned(16)));
} kz_stencil;

KZ_SHARED bool kz_is_near(const kz_stencil *stencil) {
    return stencil->reach_rows <= KZ_NEAR_REACH && stencil->reach_cols <= KZ_NEAR_REACH;
}

KZ_SHARED size_t kz_tap_index(const kz_stencil *stencil, int row, int col) {
    return (size_t)(row + stencil->reach_rows + KZ_TAP_MARGIN) * 2 * (size_t)stencil->halo +
           (size_t)(col + stencil->halo);
}

KZ_SHARED bool kz_can_fold(const kz_stencil *stencil) {
    return stencil->mirrored && !kz_is_near(stencil) && stencil->reach_rows <= KZ_FOLDED_REACH &&
           stencil->reach_cols <= KZ_FOLDED_REACH;
}

/* Fills in the copies of `taps` that a GPU reads as a kernel's arguments, once the rest is set. */
KZ_SHARED void kz_copy_taps(kz_stencil *stencil, const float *taps) {
    for (int row = -stencil->reach_rows; row <= stencil->reach_rows; row++) {
        const float *middle = taps + kz_tap_index(stencil, row, 0);
        size_t east = (size_t)stencil->reach_cols + 1;
        if (kz_is_near(stencil))
            memcpy(stencil->near[row + KZ_NEAR_REACH] + KZ_NEAR_REACH - stencil->reach_cols,
                   middle - stencil->reach_cols, (2 * east - 1) * sizeof *taps);
        else if (kz_can_fold(stencil))
            memcpy(stencil->folded[row + stencil->reach_rows + 1], middle, east * sizeof *taps);
    }
}

typedef enum {
    KZ_UPDATE_OCCUPANCY, /* competition for sites, with no capacity above 1 */
    KZ_UPDATE_ABUNDANCE, /* competition for sites */
    KZ_UPDATE_UNLIMITED, /* Poisson recruits */
    KZ_UPDATE_PRESSURE,  /* stores the propagule pressure, for the passes of several stages */
} kz_update_rule;

/* The propagule pressure that earlier passes of this step have left in a map. */
typedef struct {
    const float *cells;   /* NULL if there is none */
    const uint8_t *tiles; /* optional: flags the tiles that hold any, as the others are stale */
} kz_added_pressure;

typedef struct kz_update {
    kz_update_rule rule;
    kz_shape shape;
    kz_random random;
    kz_stencil stencil;
    kz_parents parents;      /* their counts are the state before */
    kz_added_pressure added; /* is added to the stencil's finished sum */
    /* Optional, for KZ_UPDATE_PRESSURE: a bit for each padded cell whose sum counts as 0. */
    const uint64_t *omitted;
    const float *attraction; /* optional, with `added`: multiplies that sum first */
    kz_plane after;
    float *pressure;
    kz_vital_rates rates;
    kz_habitat habitat;
    kz_competition_rule competition;
    uint32_t *landed; /* optional; emptied, and its tiles' flags lowered */
    uint8_t *landed_tiles;
    const uint8_t *live_before;
    uint8_t *live_after; /* flags what `after` held, and then what it holds */
    kz_sums *sums;       /* optional: also measures the state after */
    kz_plane arrival;
    kz_alarms *alarms;
} kz_update;

/* Reason 0..KZ_TILE_REASONS - 1 for which a tile cannot be skipped. */
enum { KZ_TILE_REASONS = 11 };

KZ_RULE bool kz_tile_is_due(const kz_update *update, kz_tile tile, int reason) {
    if (reason < 9)
        return kz_neighbour_flagged(update->live_before, &update->shape, tile, reason);
    if (reason == 9)
        return kz_flag_is_set(update->live_after + tile.index);
    return update->landed && update->landed_tiles[tile.index];
}

KZ_RULE uint32_t *kz_landed_in(const kz_update *update, kz_tile tile) {
    return update->landed && update->landed_tiles[tile.index] ? update->landed : NULL;
}

KZ_RULE const float *kz_added_in(const kz_update *update, kz_tile tile) {
    const uint8_t *tiles = update->added.tiles;
    return !tiles || kz_flag_is_set(tiles + tile.index) ? update->added.cells : NULL;
}

KZ_RULE void kz_close_tile(const kz_update *update, kz_tile tile, bool live) {
    if (update->rule == KZ_UPDATE_PRESSURE) {
        if (live)
            kz_set_flag(update->live_after + tile.index);
        return;
    }
    update->live_after[tile.index] = live;
    if (update->landed)
        update->landed_tiles[tile.index] = 0;
}

/* Only one-byte counts are measured in the same pass. For wider ones, this is the pass to add. */
KZ_SHARED bool kz_measure_apart(const kz_update *update, kz_measure *measure) {
    memset(measure, 0, sizeof *measure);
    measure->shape = update->shape;
    measure->counts = update->after;
    measure->live = update->live_after;
    measure->sums = update->sums;
    measure->arrival = update->arrival;
    measure->step = (int)update->random.step;
    return update->sums && update->after.type != KZ_UINT8;
}

KZ_RULE void kz_survive(const kz_random *random, size_t cell, kz_field survival,
                        uint32_t counts[KZ_LANES]) {
    if (kz_is_certain(survival))
        return;
    kz_chances chances;
    kz_load_chances(survival, cell, &chances);
    kz_binomials(random, cell, kz_purpose(KZ_DRAW_SURVIVE, 0), counts, &chances, counts);
}

KZ_RULE void kz_survive_as_cells(const kz_random *random, size_t cell, kz_field cell_survival,
                                 uint32_t counts[KZ_LANES]) {
    if (kz_is_certain(cell_survival))
        return;
    kz_chances chances;
    kz_load_chances(cell_survival, cell, &chances);
    kz_all_or_none(random, cell, kz_purpose(KZ_DRAW_CELL_SURVIVE, 0), &chances, counts);
}

/* The Poisson mean of hits on a lone host that is missed as often as by these jumps. */
KZ_RARE float kz_hits_of_landed(uint32_t landed, float per_site) {
    return per_site < 1.0F ? (float)(-kz_log1p(-(double)per_site) * landed) : INFINITY;
}

/* Survival, recruitment and cell survival of a cell with a capacity of 1, all in one draw. */
KZ_RULE void kz_occupy(const kz_update *update, size_t cell, const uint32_t outside[KZ_LANES],
                       const float pressure[KZ_LANES], const uint32_t landed[KZ_LANES],
                       uint32_t counts[KZ_LANES]) {
    uint32_t capacity[KZ_LANES];
    float per_site[KZ_LANES];
    float hits[KZ_LANES];
    kz_load_hosts(&update->habitat, cell, capacity, per_site);
    KZ_EACH_LANE (lane)
        hits[lane] = pressure[lane] * per_site[lane];
    KZ_EACH_LANE_WITH (lane, landed)
        hits[lane] += kz_hits_of_landed(landed[lane], per_site[lane]);
    kz_chances chances;
    kz_load_chances(update->rates.survival, cell, &chances);
    KZ_EACH_LANE (lane) {
        kz_chance hit = kz_any_of(hits[lane]);
        float stays = counts[lane] ? chances.yes[lane] : 0.0F;
        float vacant = counts[lane] ? chances.no[lane] : 1.0F;
        chances.yes[lane] = fmaf(vacant, hit.yes, stays);
        chances.no[lane] = vacant * hit.no;
        counts[lane] = capacity[lane] & ~outside[lane];
    }
    if (!kz_is_certain(update->habitat.cell_survival)) {
        kz_chances spared;
        kz_load_chances(update->habitat.cell_survival, cell, &spared);
        KZ_EACH_LANE (lane) {
            chances.yes[lane] *= spared.yes[lane];
            chances.no[lane] = fmaf(spared.yes[lane], chances.no[lane], spared.no[lane]);
        }
    }
    kz_all_or_none(&update->random, cell, kz_purpose(KZ_DRAW_RECRUIT, 0), &chances, counts);
}

/* Only Beverton-Holt and Ricker competition look at the counts at the `start`. */
KZ_RULE void kz_load_crowded_establishment(const kz_update *update, const kz_habitat *habitat,
                                           size_t cell, const uint32_t start[KZ_LANES],
                                           float establishment[KZ_LANES]) {
    kz_load_field(habitat->establishment, cell, establishment);
    if (update->competition == KZ_FREELY)
        return;
    float offspring[KZ_LANES];
    float crowd[KZ_LANES];
    KZ_EACH_LANE (lane)
        crowd[lane] = (float)start[lane];
    kz_load_lifetime_offspring(&update->rates, cell, establishment, offspring);
    kz_apply_crowding(update->competition, habitat, cell, offspring, crowd, establishment);
}

/* `rule`, `type` and `habitat` repeat what `update` says, so that a caller can make them constants.
 * Gives the counts after; for KZ_UPDATE_PRESSURE, whether there is propagule pressure. If `random`
 * is left unfinished, nothing has changed. */
KZ_RULE void kz_update_lanes(const kz_update *update, kz_update_rule rule, kz_type type,
                             const kz_habitat *habitat, const kz_random *random, size_t cell,
                             const float pressure[KZ_LANES], uint32_t *landed_map,
                             uint32_t counts[KZ_LANES]) {
    if (rule == KZ_UPDATE_PRESSURE) {
        kz_store_floats(update->pressure, cell, pressure);
        KZ_EACH_LANE (lane)
            counts[lane] = pressure[lane] > 0.0F;
        return;
    }
    kz_plane before = {update->parents.counts.cells, type};
    kz_plane after = {update->after.cells, type};
    uint32_t start[KZ_LANES];
    uint32_t outside[KZ_LANES];
    uint32_t landed[KZ_LANES];
    kz_load_living(before, cell, start, outside);
    bool any_landed = kz_load_landed(landed_map, cell, landed);
    uint32_t anything = any_landed;
    KZ_EACH_LANE (lane) {
        counts[lane] = start[lane];
        anything |= start[lane] | kz_bits_of_float(pressure[lane]);
    }
    if (!anything) {
        kz_store_living(after, cell, counts, outside);
        return;
    }
    if (rule != KZ_UPDATE_OCCUPANCY)
        kz_survive(random, cell, update->rates.survival, counts);
    if (rule == KZ_UPDATE_OCCUPANCY) {
        kz_occupy(update, cell, outside, pressure, landed, counts);
    } else if (rule == KZ_UPDATE_ABUNDANCE) {
        uint32_t recruits[KZ_LANES];
        kz_recruit_to_sites(habitat, random, cell, counts, outside, pressure, landed, recruits);
        KZ_EACH_LANE (lane)
            counts[lane] += recruits[lane];
    } else {
        float establishment[KZ_LANES];
        kz_load_crowded_establishment(update, habitat, cell, start, establishment);
        kz_recruit_freely(random, cell, establishment, outside, pressure, landed, update->alarms,
                          counts);
    }
    if (rule != KZ_UPDATE_OCCUPANCY)
        kz_survive_as_cells(random, cell, habitat->cell_survival, counts);
    if (random->unfinished && *random->unfinished)
        return;
    if (any_landed)
        kz_clear_landed(landed_map, cell);
    kz_store_living(after, cell, counts, outside);
    if (type == KZ_UINT8 && update->sums && update->arrival.cells) {
        uint32_t newcomers[KZ_LANES];
        KZ_EACH_LANE (lane)
            newcomers[lane] = start[lane] == 0 ? counts[lane] : 0;
        kz_note_arrivals(update->arrival, cell, newcomers, (int)random->step);
    }
}
