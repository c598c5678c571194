/* Where one propagule or mover lands. */
#pragma once

#include "kernels/model/flight_attraction.h"
#include "kernels/model/flight_passage.h"
#include "kernels/model/flight_route.h"

/* Moves `row` and `col` from the source to the destination, if it lands. */
KZ_RULE kz_landing kz_fly(const kz_flight *flight, const kz_shape *shape, kz_stream *stream,
                          int *row, int *col) {
    if (kz_follows_routes(flight))
        return kz_follow_route(flight, shape, stream, row, col);
    kz_shift shift = {0, 0};
    if (!kz_places_table(flight))
        shift = kz_draw_shift(flight, shape, stream, *row, *col);
    else if (!kz_draw_attracted(flight, shape, stream, *row, *col, &shift))
        return KZ_BLOCKED;
    if (kz_meets_barriers(flight) && !kz_gets_through(flight, shape, stream, *row, *col, shift))
        return KZ_BLOCKED;
    return kz_take_shift(shape, shift, row, col) ? KZ_LANDED : KZ_OFF_MAP;
}
