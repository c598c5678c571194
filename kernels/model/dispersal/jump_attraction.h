/* Draws a destination in proportion to the kernel times its attraction, by rejection.
 *
 * Drawing from the kernel until a destination is liked would take a million tries to find one town
 * on a large map. So after a few, the map is surveyed: cut into squares over which the kernel
 * varies little, each weighed by its attraction times the kernel's highest density there. */
#pragma once

#include "kernels/model/dispersal/jump_blocks.h"
#include "kernels/model/dispersal/jump_density.h"

/* A traveller who has found nothing after so many surveys or tries has nowhere to go. */
enum { KZ_PLAIN_TRIES = 8, KZ_PICKS = 8, KZ_MOST_SURVEYS = 1 << 12, KZ_MOST_TRIES = 1 << 25 };

typedef struct {
    const kz_jump_kernel *jump;
    const kz_shape *shape;
    kz_stream *stream;
    int row, col;
    double width, height; /* of a cell */
    kz_heading wind;
} kz_seeker;

/* A square of the map or, where that wraps, of a copy beside it. */
typedef struct {
    kz_square square;
    int from_row, from_col; /* the source, from the corner of that copy */
} kz_patch;

typedef struct {
    kz_patch patch;
    double density; /* the bound by which it was weighed */
    double until;   /* the total at which a later patch takes its place */
} kz_pick;

typedef struct {
    double total; /* of the patches' weights */
    double sure;  /* about the least that the true weights come to */
    kz_pick picks[KZ_PICKS];
} kz_survey;

KZ_RULE double kz_attraction_after(const kz_seeker *seeker, kz_shift shift) {
    kz_square cell = {0, seeker->row, seeker->col};
    return kz_take_shift(seeker->shape, shift, &cell.row, &cell.col)
               ? kz_attraction_in(seeker->jump, seeker->shape, cell)
               : 0;
}

KZ_RULE bool kz_likes(const kz_seeker *seeker, kz_shift shift) {
    double attraction = kz_attraction_after(seeker, shift);
    double most = kz_places_table(seeker->jump)[KZ_MOST_ATTRACTION];
    return attraction > 0 && kz_uniform(seeker->stream) * most <= attraction;
}

/* Adds up the weights of the near offsets until they reach `enough`, and says where. */
KZ_RULE double kz_weigh_near(const kz_seeker *seeker, double enough, kz_shift *reached) {
    kz_offsets near = seeker->jump->near;
    const double *chance = kz_kernel_table(seeker->jump) + near.at;
    double sum = 0;
    for (int rows = -near.reach_rows; rows <= near.reach_rows; rows++)
        for (int cols = -near.reach_cols; cols <= near.reach_cols; cols++, chance++) {
            kz_shift shift = {rows, cols};
            sum += *chance > 0 ? *chance * kz_attraction_after(seeker, shift) : 0;
            if (sum >= enough) {
                *reached = shift;
                return sum;
            }
        }
    return sum;
}

KZ_RULE kz_box kz_box_of(const kz_seeker *seeker, kz_patch patch) {
    int side = 1 << patch.square.level;
    int row = patch.square.row * side;
    int col = patch.square.col * side;
    int rows = side < seeker->shape->rows - row ? side : seeker->shape->rows - row;
    int cols = side < seeker->shape->cols - col ? side : seeker->shape->cols - col;
    double margin = seeker->jump->start_anywhere ? 1 : 0.5;
    kz_box box = {(col - patch.from_col - margin) * seeker->width,
                  (col + cols - 1 - patch.from_col + margin) * seeker->width,
                  (patch.from_row - (row + rows - 1) - margin) * seeker->height,
                  (patch.from_row - row + margin) * seeker->height};
    return box;
}

/* False where the bound is both loose and weighty, so that the patch is better taken in quarters.
 */
KZ_RULE bool kz_weigh_patch(const kz_seeker *seeker, kz_patch patch, kz_survey *survey) {
    double attraction = kz_attraction_in(seeker->jump, seeker->shape, patch.square);
    if (!(attraction > 0))
        return true;
    kz_density_range range = kz_density_in(seeker->jump, seeker->wind, kz_box_of(seeker, patch));
    double amount = attraction * seeker->width * seeker->height;
    if (patch.square.level > 0 && range.high > 16 * range.low && amount * range.high > survey->sure)
        return false;
    survey->sure += amount * range.low;
    survey->total += amount * range.high;
    for (int i = 0; i < KZ_PICKS; i++)
        if (survey->total > survey->picks[i].until) {
            kz_pick pick = {patch, range.high, survey->total / kz_uniform(seeker->stream)};
            survey->picks[i] = pick;
        }
    return true;
}

KZ_RULE int kz_nearest_quarter(kz_patch patch) {
    int half = 1 << (patch.square.level - 1);
    return 2 * (patch.from_row >= (2 * patch.square.row + 1) * half) +
           (patch.from_col >= (2 * patch.square.col + 1) * half);
}

/* Goes on to the next quarter of the smallest square that has one left. */
KZ_RULE bool kz_next_patch(kz_patch *patch, int top_level) {
    while (patch->square.level < top_level) {
        kz_square done = patch->square;
        kz_square whole = {done.level + 1, done.row / 2, done.col / 2};
        patch->square = whole;
        int nearest = kz_nearest_quarter(*patch);
        int turn = (2 * (done.row % 2) + done.col % 2) ^ nearest;
        if (turn < 3) {
            patch->square = kz_quarter_of(whole, (turn + 1) ^ nearest);
            return true;
        }
    }
    return false;
}

/* Near quarters come first: what they surely weigh spares far ones a close look. */
KZ_RARE void kz_survey_map(const kz_seeker *seeker, double near, kz_survey *survey) {
    survey->total = 0;
    survey->sure = near;
    for (int i = 0; i < KZ_PICKS; i++)
        survey->picks[i].until = 0;
    const kz_shape *shape = seeker->shape;
    kz_square whole = kz_whole_map(seeker->jump);
    int copies = seeker->jump->rings.count == 0 ? 0 : shape->wrap ? 9 : 1;
    for (int copy = 0; copy < copies; copy++) {
        kz_patch patch = {whole, seeker->row + ((copy / 3 + 1) % 3 - 1) * shape->rows,
                          seeker->col + ((copy + 1) % 3 - 1) * shape->cols};
        do {
            while (!kz_weigh_patch(seeker, patch, survey))
                patch.square = kz_quarter_of(patch.square, kz_nearest_quarter(patch));
        } while (kz_next_patch(&patch, whole.level));
    }
}

KZ_RULE bool kz_try_pick(const kz_seeker *seeker, kz_pick pick, kz_shift *shift) {
    const kz_jump_kernel *jump = seeker->jump;
    kz_square cell = kz_pick_cell(jump, seeker->shape, seeker->stream, pick.patch.square);
    shift->rows = cell.row - pick.patch.from_row;
    shift->cols = cell.col - pick.patch.from_col;
    double south = (double)shift->rows + kz_fraction(seeker->stream);
    double east = (double)shift->cols + kz_fraction(seeker->stream);
    south -= kz_draw_start(jump, seeker->stream);
    east -= kz_draw_start(jump, seeker->stream);
    return kz_uniform(seeker->stream) * pick.density <
           kz_density_at(jump, seeker->wind, east * seeker->width, -south * seeker->height);
}

/* Each try is near, in a patch, or beyond the rings, as their weights have it. */
KZ_RULE bool kz_seek(const kz_seeker *seeker, kz_shift *shift) {
    const kz_jump_kernel *jump = seeker->jump;
    double near = kz_weigh_near(seeker, INFINITY, shift);
    double beyond = jump->rings.beyond * kz_places_table(jump)[KZ_MOST_ATTRACTION];
    kz_survey survey;
    int surveys = 0;
    int picks = 0;
    for (int tries = 0; tries < KZ_MOST_TRIES && surveys < KZ_MOST_SURVEYS; tries++) {
        if (picks == 0) {
            kz_survey_map(seeker, near, &survey);
            surveys++;
            picks = KZ_PICKS;
        }
        double drawn = kz_uniform(seeker->stream) * (near + survey.total + beyond);
        if (!(drawn > 0))
            return false;
        if (drawn <= near)
            return kz_weigh_near(seeker, drawn, shift) > 0;
        if (drawn <= near + survey.total) {
            if (kz_try_pick(seeker, survey.picks[--picks], shift))
                return true;
            continue;
        }
        double chance = kz_uniform(seeker->stream) * jump->rings.beyond;
        *shift = kz_radial_shift(jump, seeker->shape, seeker->stream, chance);
        if (kz_likes(seeker, *shift))
            return true;
    }
    return false;
}

/* False if nothing within the kernel's reach attracts. */
KZ_RARE bool kz_draw_attracted(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                               int row, int col, kz_shift *shift) {
    if (!(jump->attraction.number > 0 && kz_places_table(jump)[KZ_MOST_ATTRACTION] > 0))
        return false;
    if (jump->kind == KZ_JUMP_UNIFORM) {
        kz_square cell = kz_pick_cell(jump, shape, stream, kz_whole_map(jump));
        shift->rows = cell.row - row;
        shift->cols = cell.col - col;
        return true;
    }
    kz_seeker seeker = {jump, shape, stream, row, col, 0, 0, kz_heading_of(jump->toward)};
    for (int tries = 0; tries < KZ_PLAIN_TRIES; tries++) {
        *shift = kz_draw_shift(jump, shape, stream, row, col);
        if (kz_likes(&seeker, *shift))
            return true;
    }
    if (jump->kind == KZ_JUMP_RADIAL) {
        seeker.width = 1 / jump->cols_per_metre;
        seeker.height = 1 / jump->rows_per_metre;
    }
    return kz_seek(&seeker, shift);
}
