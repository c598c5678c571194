/* Where one propagule or mover lands. */
#pragma once

#include "kernels/model/dispersal/jump_attraction.h"
#include "kernels/model/dispersal/jump_barriers.h"
#include "kernels/model/dispersal/jump_route.h"

typedef struct {
    kz_landing landing;
    int row, col;
    kz_stream stream; /* after the jump's draws */
} kz_jump_result;

/* Any kind of jump. Arguments go by value, so that kz_draw_jump's radial case keeps its own in
 * registers. */
KZ_RARE kz_jump_result kz_draw_any_jump(const kz_jump_kernel *jump, const kz_shape *shape,
                                        kz_stream stream, int row, int col) {
    kz_landing landing = KZ_BLOCKED;
    kz_shift shift = {0, 0};
    if (kz_follows_routes(jump)) {
        landing = kz_follow_route(jump, shape, &stream, &row, &col);
    } else {
        bool going = true;
        if (kz_places_table(jump))
            going = kz_draw_attracted(jump, shape, &stream, row, col, &shift);
        else
            shift = kz_draw_shift(jump, shape, &stream, row, col);
        if (going &&
            (!kz_meets_barriers(jump) || kz_gets_through(jump, shape, &stream, row, col, shift)))
            landing = kz_take_shift(shape, shift, &row, &col) ? KZ_LANDED : KZ_OFF_MAP;
    }
    kz_jump_result result = {landing, row, col, stream};
    return result;
}

/* Whether a jump is a distance and a direction, whatever the land. */
KZ_SHARED bool kz_is_plain_jump(const kz_jump_kernel *jump) {
    return jump->kind == KZ_JUMP_RADIAL && !kz_places_table(jump) && !kz_meets_barriers(jump);
}

/* Each of these moves `row` and `col` from the source to the destination, if it lands. */
KZ_RULE kz_landing kz_draw_plain_jump(const kz_jump_kernel *jump, const kz_shape *shape,
                                      kz_stream *stream, int *row, int *col) {
    kz_shift shift = kz_radial_shift(jump, shape, stream, kz_uniform(stream));
    return kz_take_shift(shape, shift, row, col) ? KZ_LANDED : KZ_OFF_MAP;
}

KZ_RULE kz_landing kz_draw_jump(const kz_jump_kernel *jump, const kz_shape *shape,
                                kz_stream *stream, int *row, int *col) {
    if (kz_is_plain_jump(jump))
        return kz_draw_plain_jump(jump, shape, stream, row, col);
    kz_jump_result result = kz_draw_any_jump(jump, shape, *stream, *row, *col);
    *stream = result.stream;
    *row = result.row;
    *col = result.col;
    return result.landing;
}
