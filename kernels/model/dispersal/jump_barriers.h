/* Barriers: whether a jump gets through the cells between its source and destination. */
#pragma once

#include "kernels/model/dispersal/jump_shift.h"

KZ_RULE bool kz_meets_barriers(const kz_jump_kernel *jump) {
    kz_field field = jump->permeability;
    return field.map || field.number != 1.0F || field.remainder != 0.0F;
}

/* Off the map, permeability is 1. */
KZ_RULE double kz_permeability_at(kz_field field, const kz_shape *shape, int row, int col,
                                  int south, int east) {
    kz_shift shift = {south, east};
    if (!kz_take_shift(shape, shift, &row, &col))
        return 1;
    double number = (double)field.number + (double)field.remainder;
    return field.map ? number * field.map[kz_cell(shape, row, col)] : number;
}

KZ_RULE double kz_integer_power(double base, int64_t exponent) {
    double power = 1;
    for (; exponent > 0; exponent /= 2) {
        power *= exponent % 2 ? base : 1;
        base *= base;
    }
    return power;
}

/* The chance is the product over all cells that the segment between the two centres touches, but
 * for the first. */
KZ_RARE bool kz_gets_through(const kz_jump_kernel *jump, const kz_shape *shape, kz_stream *stream,
                             int row, int col, kz_shift shift) {
    kz_field field = jump->permeability;
    int south = shift.rows < 0 ? -1 : 1;
    int east = shift.cols < 0 ? -1 : 1;
    int64_t rows = shift.rows * south;
    int64_t cols = shift.cols * east;
    int64_t longest = 4096 + 4 * ((int64_t)shape->rows + shape->cols);
    double needed = kz_uniform(stream);
    double chance = 1;
    /* Above 0 where the next border is between rows, below 0 between columns, and 0 at a corner. */
    int64_t lead = rows - cols;
    for (int64_t borders = 0; borders < rows + cols && chance >= needed;) {
        /* After many laps of a map that wraps, the rest of the way is taken to be like them. */
        if (borders > 0 && borders >= longest)
            return kz_integer_power(chance, (rows + cols + borders / 2) / borders) >= needed;
        if (lead == 0)
            chance *= kz_permeability_at(field, shape, row, col, south, 0) *
                      kz_permeability_at(field, shape, row, col, 0, east);
        bool down = lead >= 0;
        bool across = lead <= 0;
        kz_shift next = {down ? south : 0, across ? east : 0};
        if (!kz_take_shift(shape, next, &row, &col))
            break;
        chance *= kz_permeability_at(field, shape, row, col, 0, 0);
        lead += (across ? 2 * rows : 0) - (down ? 2 * cols : 0);
        borders += down + across;
    }
    return chance >= needed;
}
