/* Travel by shipment, or along roads, rails and rivers. */
#pragma once

#include "kernels/model/dispersal/jump_table.h"

/* The places table begins with these two counts. Then come the negated cells that routes leave
 * from, falling; where the departures of each begin, and the last end; each departure's chance, or
 * a later one's from its cell; and each one's target. Cells are counted without padding, and -1 is
 * off the map. A shipment's target is a cell; on a network it is a stretch. */
enum { KZ_ORIGIN_COUNT, KZ_DEPARTURE_COUNT, KZ_ROUTES_HEADER };

/* Stretches follow the targets. Each is a directed edge of the network, within one cell and between
 * junctions. Its successors are consecutive from the first onward one, and include its reverse. */
enum {
    KZ_STRETCH_CELL,
    KZ_STRETCH_METRES,
    KZ_STRETCH_FIRST_ONWARD,
    KZ_STRETCH_ONWARD_COUNT, /* without the reverse */
    KZ_STRETCH_BACK,         /* the reverse; past all stretches if there is none */
    KZ_STRETCH_NUMBERS,
};

/* A traveller who has gone round a network for so many stretches drops off. */
enum { KZ_MOST_STRETCHES = 1 << 18 };

KZ_SHARED size_t kz_routes_length(size_t origins, size_t departures) {
    return KZ_ROUTES_HEADER + 2 * origins + 1 + 2 * departures;
}

KZ_RULE bool kz_depart(const double *table, kz_stream *stream, double cell, double *target) {
    size_t origin_count = (size_t)table[KZ_ORIGIN_COUNT];
    const double *origins = table + KZ_ROUTES_HEADER;
    const double *firsts = origins + origin_count;
    const double *chances = firsts + origin_count + 1;
    size_t origin = kz_last_at_least(origins, origin_count, -cell);
    if (origins[origin] != -cell)
        return false;
    size_t first = (size_t)firsts[origin];
    size_t count = (size_t)firsts[origin + 1] - first;
    size_t chosen = first + kz_last_at_least(chances + first, count, kz_uniform(stream));
    *target = chances[(size_t)table[KZ_DEPARTURE_COUNT] + chosen];
    return true;
}

/* The cell where a traveller who boards anywhere on a stretch drops off. */
KZ_RULE double kz_walk_network(const kz_jump_kernel *jump, kz_stream *stream, size_t boarded) {
    const double *table = kz_places_table(jump);
    const double *stretches =
        table + kz_routes_length((size_t)table[KZ_ORIGIN_COUNT], (size_t)table[KZ_DEPARTURE_COUNT]);
    const double *stretch = stretches + KZ_STRETCH_NUMBERS * boarded;
    double left = kz_inverse_at(kz_kernel_table(jump), jump->distance, kz_uniform(stream));
    left = fma(kz_fraction(stream), stretch[KZ_STRETCH_METRES], left);
    for (int walked = 0; walked < KZ_MOST_STRETCHES; walked++) {
        uint64_t choices = (uint64_t)stretch[KZ_STRETCH_ONWARD_COUNT];
        left -= stretch[KZ_STRETCH_METRES];
        if (left <= 0 || choices == 0)
            break;
        size_t next = (size_t)stretch[KZ_STRETCH_FIRST_ONWARD];
        next += choices > 1 ? kz_below(stream, choices) : 0;
        next += next >= (size_t)stretch[KZ_STRETCH_BACK];
        stretch = stretches + KZ_STRETCH_NUMBERS * next;
    }
    return stretch[KZ_STRETCH_CELL];
}

KZ_RARE kz_landing kz_follow_route(const kz_jump_kernel *jump, const kz_shape *shape,
                                   kz_stream *stream, int *row, int *col) {
    double target = 0;
    if (!kz_depart(kz_places_table(jump), stream, (double)*row * shape->cols + *col, &target))
        return KZ_STRANDED;
    if (jump->kind == KZ_JUMP_NETWORK)
        target = kz_walk_network(jump, stream, (size_t)target);
    if (target < 0)
        return KZ_OFF_MAP;
    *row = (int)((int64_t)target / shape->cols);
    *col = (int)((int64_t)target % shape->cols);
    return KZ_LANDED;
}
