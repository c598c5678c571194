/* Builds the lookup tables of a jump. */
#pragma once

#include "base/numerics.h"
#include "kernels/model/dispersal/jump_table.h"
#include "scenario/scenario.h"

/* Below the smallest value of kz_uniform. */
#define KZ_LEAST_CHANCE 0x1p-66

/* Adds `count` zeros to the table, which may move, and says where they begin. */
double *kz_table_extend(kz_lookup *table, size_t count, size_t *at, kz_error *error);

/* Turns weights into the chance of each or a later one, for kz_last_at_least. Returns their sum. */
double kz_weights_to_chances(double *weights, size_t count);

/* A distribution from `from` to `to`, given by the chance of exceeding each value. */
typedef struct {
    kz_function beyond;
    double from, to;
    double unit;        /* a scale, of which a tiny fraction is negligible */
    double noise;       /* the rounding error of `beyond` */
    kz_numbers corners; /* rising values at which it is not smooth */
    int spare_bits;     /* as much holds for its own tail, down to a share of 2^-spare_bits */
} kz_tail;

/* Adds the inverse of the tail, whose chances are right to seven digits, and to four at 1e-12. */
bool kz_table_invert(kz_lookup *table, const kz_tail *tail, kz_inverse *inverse, kz_error *error);

/* An inverse in one block of memory, for a memo. */
typedef struct {
    double share; /* of some whole, which it is the tail of */
    kz_inverse inverse;
    double numbers[];
} kz_shared_inverse;

/* The caller frees it. */
kz_shared_inverse *kz_shared_inverse_of(const kz_tail *tail, double share, kz_error *error);
size_t kz_shared_inverse_bytes(const kz_shared_inverse *shared);

/* Adds the inverse of a smaller `share` of that whole, with values `scale` times as large. It ends
 * with the first piece that reaches `to`. */
bool kz_table_take_tail(kz_lookup *table, const kz_shared_inverse *shared, double share,
                        double scale, double to, kz_inverse *inverse, kz_error *error);

/* The value at which a piece begins. The piece after the last begins at `inverse.last`. */
double kz_inverse_knot(const double *table, kz_inverse inverse, size_t index);
