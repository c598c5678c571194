/* FFT dispersal: the propagule pressure of a kernel too wide for a stencil, by overlap-save
 * convolution of square blocks of the map. Outputs are counted in whole quanta and weights are
 * whole numbers, small enough that any transform in double precision rounds back to the exact sums.
 */
#pragma once

#include "kernels/model/population/population_state.h"
#include "kernels/model/population/produce.h"

/* Quanta are below 2^KZ_QUANTUM_BITS, and the weights sum to at most 2^KZ_WEIGHT_BITS. */
enum { KZ_QUANTUM_BITS = 19, KZ_WEIGHT_BITS = 27 };

/* A transform of `side` x `side` complex numbers, in place and unscaled. */
typedef struct kz_fourier {
    double *numbers;
    int side;
    bool inverse;
} kz_fourier;

/* The first cell of the part of a block that gets its propagule pressure. Both are multiples of
 * KZ_LANES. */
typedef struct {
    int row, col;
} kz_corner;

typedef struct {
    kz_parents parents;
    float quantum; /* a power of two */
    int side, reach;
    /* The weights are real, so one block goes in the real parts and another in the imaginary. */
    kz_corner blocks[2];
    int block_count;
    double *numbers;
    const double *spectrum; /* of the weights */
    float *pressure;
    uint32_t *peaks; /* the bits of each tile's greatest output */
} kz_transform;

typedef struct __attribute__((aligned(16))) {
    double part[2];
} kz_complex;

/* What is left of an output after its whole quanta. */
KZ_RULE float kz_residual_of(float output, float quantum) {
    return output - floorf(output * (1.0F / quantum)) * quantum;
}

/* Finds each tile's greatest output, and adds up about how many propagules are sent. */
KZ_RULE void kz_measure_output(const kz_population_state *population, const kz_transform *transform,
                               int row, int col, kz_event_counts *sums) {
    const kz_shape *shape = &population->shape;
    float output[KZ_LANES];
    kz_load_output(&transform->parents, kz_cell(shape, row, col), output);
    uint32_t peak = 0;
    uint64_t sent = 0;
    KZ_EACH_LANE (lane) {
        peak = kz_bits_of_float(output[lane]) > peak ? kz_bits_of_float(output[lane]) : peak;
        sent += (uint32_t)(int32_t)ceilf(output[lane] < 0x1p24F ? output[lane] : 0x1p24F);
    }
    sums->sent += sent;
    kz_atomic_max32(
        transform->peaks + kz_tile_at(shape, row / KZ_TILE_ROWS, col / KZ_TILE_COLS).index, peak);
}

/* Here and below, `row` and `col` are within the block. */
KZ_RULE kz_complex *kz_numbers_at(const kz_transform *transform, int row, int col) {
    return (kz_complex *)transform->numbers + (size_t)row * (size_t)transform->side + col;
}

KZ_RULE void kz_load_blocks(const kz_population_state *population, const kz_transform *transform,
                            int row, int col) {
    float output[2][KZ_LANES] = {{0}};
    KZ_UNROLL
    for (int block = 0; block < 2; block++)
        if (block < transform->block_count)
            kz_load_output_near(&transform->parents, &population->shape,
                                transform->blocks[block].row - transform->reach + row,
                                transform->blocks[block].col - transform->reach + col,
                                output[block]);
    kz_complex *numbers = kz_numbers_at(transform, row, col);
    float per_quantum = 1.0F / transform->quantum;
    KZ_EACH_LANE (lane) {
        kz_complex quanta = {
            {floorf(output[0][lane] * per_quantum), floorf(output[1][lane] * per_quantum)}};
        numbers[lane] = quanta;
    }
}

KZ_RULE void kz_apply_spectrum(const kz_transform *transform, int row, int col) {
    kz_complex *numbers = kz_numbers_at(transform, row, col);
    const kz_complex *spectrum =
        (const kz_complex *)transform->spectrum + (numbers - kz_numbers_at(transform, 0, 0));
    kz_complex products[KZ_LANES];
    KZ_EACH_LANE (lane) {
        kz_complex a = numbers[lane];
        kz_complex b = spectrum[lane];
        products[lane].part[0] = a.part[0] * b.part[0] - a.part[1] * b.part[1];
        products[lane].part[1] = a.part[0] * b.part[1] + a.part[1] * b.part[0];
    }
    KZ_EACH_LANE (lane)
        numbers[lane] = products[lane];
}

/* `row` and `col` count from the blocks' corners. Flags the tiles that get any pressure. */
KZ_RULE void kz_store_blocks(const kz_population_state *population, const kz_transform *transform,
                             int row, int col) {
    const kz_shape *shape = &population->shape;
    const kz_complex *numbers =
        kz_numbers_at(transform, transform->reach + row, transform->reach + col);
    double unscale = 1.0 / ((double)transform->side * transform->side);
    double unit = (double)transform->quantum / (1 << KZ_WEIGHT_BITS);
    KZ_UNROLL
    for (int block = 0; block < 2; block++) {
        kz_corner at = {transform->blocks[block].row + row, transform->blocks[block].col + col};
        if (block >= transform->block_count || at.row >= shape->rows || at.col >= shape->pitch)
            continue;
        float pressure[KZ_LANES];
        uint32_t any = 0;
        KZ_EACH_LANE (lane) {
            pressure[lane] = (float)(floor(fma(numbers[lane].part[block], unscale, 0.5)) * unit);
            any |= kz_bits_of_float(pressure[lane]);
        }
        kz_store_floats(transform->pressure, kz_cell(shape, at.row, at.col), pressure);
        if (any)
            kz_flag_tile_of(population->live, shape, at.row, at.col);
    }
}
