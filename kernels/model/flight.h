/* Where one propagule or mover lands. */
#pragma once

#include "kernels/model/flight_shift.h"

/* Moves `row` and `col` from the source to the destination, if it lands. */
KZ_RULE kz_landing kz_fly(const kz_flight *flight, const kz_shape *shape, kz_stream *stream,
                          int *row, int *col) {
    kz_shift shift = kz_draw_shift(flight, shape, stream, *row, *col);
    return kz_take_shift(shape, shift, row, col) ? KZ_LANDED : KZ_OFF_MAP;
}
