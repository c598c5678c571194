/* The states that cuRAND's curand_init gives: each subsequence starts 2^67 draws after the last.
 * The shift register is linear over GF(2), so skipping ahead is a matrix; the Weyl counter does not
 * move, since 2^67 is a multiple of its period. */
#include "kernels/cpu/cpu.h"
#include "kernels/model/random/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 5, BITS = 32 * WORDS, BYTES = 4 * WORDS, SUBSEQUENCE_LOG2 = 67 };

typedef struct {
    uint32_t word[WORDS];
} state;

/* A skip-ahead matrix: the image of each single bit. */
typedef struct {
    state of_bit[BITS];
} skip_matrix;

/* The same by byte, for the skip from each cell to the next. */
typedef struct {
    state of_byte[BYTES][256];
} skip_table;

static void xor_into(state *sum, const state *term) {
    for (int i = 0; i < WORDS; i++)
        sum->word[i] ^= term->word[i];
}

static state skip_ahead(const skip_matrix *by, state from) {
    state to = {{0}};
    for (int bit = 0; bit < BITS; bit++)
        if (from.word[bit / 32] >> bit % 32 & 1)
            xor_into(&to, &by->of_bit[bit]);
    return to;
}

static state skip_by_table(const skip_table *by, state from) {
    state to = {{0}};
    for (int byte = 0; byte < BYTES; byte++)
        xor_into(&to, &by->of_byte[byte][from.word[byte / 4] >> byte % 4 * 8 & 255]);
    return to;
}

static void square_matrix(skip_matrix *by) {
    skip_matrix once = *by;
    for (int bit = 0; bit < BITS; bit++)
        by->of_bit[bit] = skip_ahead(&once, once.of_bit[bit]);
}

static void find_subsequence_skip(skip_matrix *by) {
    for (int bit = 0; bit < BITS; bit++) {
        uint32_t words[KZ_XORWOW_WORDS] = {0};
        words[bit / 32] = 1U << bit % 32;
        kz_step_xorwow(words);
        memcpy(by->of_bit[bit].word, words, sizeof(state));
    }
    for (int i = 0; i < SUBSEQUENCE_LOG2; i++)
        square_matrix(by);
}

static void tabulate(const skip_matrix *by, skip_table *table) {
    for (int byte = 0; byte < BYTES; byte++)
        for (unsigned value = 1; value < 256; value++) {
            table->of_byte[byte][value] = table->of_byte[byte][value & (value - 1)];
            xor_into(&table->of_byte[byte][value], &by->of_bit[8 * byte + __builtin_ctz(value)]);
        }
}

/* Skips of 1, 2, 4 ... subsequences. */
struct kz_xorwow_skips {
    skip_matrix powers[64];
    skip_table one;
};

static const struct kz_xorwow_skips *skips_of(kz_cpu *cpu) {
    if (cpu->skips || !(cpu->skips = calloc(1, sizeof *cpu->skips)))
        return cpu->skips;
    skip_matrix *powers = cpu->skips->powers;
    find_subsequence_skip(&powers[0]);
    for (int i = 1; i < 64; i++) {
        powers[i] = powers[i - 1];
        square_matrix(&powers[i]);
    }
    tabulate(&powers[0], &cpu->skips->one);
    return cpu->skips;
}

void kz_cpu_seed_xorwow(kz_backend *backend, const kz_shape *shape, uint64_t seed,
                        uint32_t replicate, uint32_t *planes) {
    if (backend->failure[0])
        return;
    const struct kz_xorwow_skips *skips = skips_of((kz_cpu *)backend);
    if (!skips) {
        snprintf(backend->failure, sizeof backend->failure, "out of memory");
        return;
    }
    uint32_t low = 1099087573U * ((uint32_t)seed ^ 0xAAD26B49U);
    uint32_t high = 2591861531U * ((uint32_t)(seed >> 32) ^ 0xF7DCEFDDU);
    const state origin = {
        {123456789U + low, 362436069U ^ low, 521288629U + high, 88675123U ^ high, 5783321U + low}};
    size_t stride = kz_padded_cells(shape);
#pragma omp parallel for num_threads(kz_cpu_threads(backend, shape))
    for (int row = 0; row < shape->rows; row++) {
        uint64_t subsequence = ((uint64_t)replicate * shape->rows + row) * shape->cols;
        state next = origin;
        for (int bit = 0; bit < 64; bit++)
            if (subsequence >> bit & 1)
                next = skip_ahead(&skips->powers[bit], next);
        for (int col = 0; col < shape->cols; col++) {
            uint32_t *words = planes + kz_cell(shape, row, col);
            for (size_t i = 0; i < WORDS; i++)
                words[i * stride] = next.word[i];
            words[WORDS * stride] = 6615241U + high + low;
            next = skip_by_table(&skips->one, next);
        }
    }
}
