/* The states that cuRAND's curand_init gives: each subsequence starts 2^67 draws after the last.
 * The shift register is linear over GF(2), so a leap is a matrix; the Weyl counter does not move,
 * since 2^67 is a multiple of its period. */
#include "kernels/cpu/cpu.h"
#include "kernels/model/random/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 5, BITS = 32 * WORDS, BYTES = 4 * WORDS, SUBSEQUENCE_LOG2 = 67 };

typedef struct {
    uint32_t word[WORDS];
} state;

/* Where each single bit goes. */
typedef struct {
    state of_bit[BITS];
} leap;

/* The same by byte, for the leap that every cell takes. */
typedef struct {
    state of_byte[BYTES][256];
} quick_leap;

static void mix(state *sum, const state *term) {
    for (int i = 0; i < WORDS; i++)
        sum->word[i] ^= term->word[i];
}

static state take(const leap *by, state from) {
    state to = {{0}};
    for (int bit = 0; bit < BITS; bit++)
        if (from.word[bit / 32] >> bit % 32 & 1)
            mix(&to, &by->of_bit[bit]);
    return to;
}

static state take_quickly(const quick_leap *by, state from) {
    state to = {{0}};
    for (int byte = 0; byte < BYTES; byte++)
        mix(&to, &by->of_byte[byte][from.word[byte / 4] >> byte % 4 * 8 & 255]);
    return to;
}

static void double_leap(leap *by) {
    leap once = *by;
    for (int bit = 0; bit < BITS; bit++)
        by->of_bit[bit] = take(&once, once.of_bit[bit]);
}

static void find_subsequence_leap(leap *by) {
    for (int bit = 0; bit < BITS; bit++) {
        uint32_t words[KZ_XORWOW_WORDS] = {0};
        words[bit / 32] = 1U << bit % 32;
        kz_step_xorwow(words);
        memcpy(by->of_bit[bit].word, words, sizeof(state));
    }
    for (int i = 0; i < SUBSEQUENCE_LOG2; i++)
        double_leap(by);
}

static void tabulate(const leap *by, quick_leap *quick) {
    for (int byte = 0; byte < BYTES; byte++)
        for (unsigned value = 1; value < 256; value++) {
            quick->of_byte[byte][value] = quick->of_byte[byte][value & (value - 1)];
            mix(&quick->of_byte[byte][value], &by->of_bit[8 * byte + __builtin_ctz(value)]);
        }
}

/* Leaps of 1, 2, 4 ... subsequences. */
struct kz_xorwow_leaps {
    leap powers[64];
    quick_leap one;
};

static const struct kz_xorwow_leaps *leaps_of(kz_cpu *cpu) {
    if (cpu->leaps || !(cpu->leaps = calloc(1, sizeof *cpu->leaps)))
        return cpu->leaps;
    leap *powers = cpu->leaps->powers;
    find_subsequence_leap(&powers[0]);
    for (int i = 1; i < 64; i++) {
        powers[i] = powers[i - 1];
        double_leap(&powers[i]);
    }
    tabulate(&powers[0], &cpu->leaps->one);
    return cpu->leaps;
}

void kz_cpu_seed_xorwow(kz_backend *backend, const kz_shape *shape, uint64_t seed,
                        uint32_t replicate, uint32_t *planes) {
    if (backend->failure[0])
        return;
    const struct kz_xorwow_leaps *leaps = leaps_of((kz_cpu *)backend);
    if (!leaps) {
        snprintf(backend->failure, sizeof backend->failure, "out of memory");
        return;
    }
    uint32_t low = 1099087573U * ((uint32_t)seed ^ 0xAAD26B49U);
    uint32_t high = 2591861531U * ((uint32_t)(seed >> 32) ^ 0xF7DCEFDDU);
    const state origin = {
        {123456789U + low, 362436069U ^ low, 521288629U + high, 88675123U ^ high, 5783321U + low}};
    size_t apart = kz_padded_cells(shape);
#pragma omp parallel for num_threads(kz_cpu_threads(backend, shape))
    for (int row = 0; row < shape->rows; row++) {
        uint64_t subsequence = ((uint64_t)replicate * shape->rows + row) * shape->cols;
        state next = origin;
        for (int bit = 0; bit < 64; bit++)
            if (subsequence >> bit & 1)
                next = take(&leaps->powers[bit], next);
        for (int col = 0; col < shape->cols; col++) {
            uint32_t *words = planes + kz_cell(shape, row, col);
            for (size_t i = 0; i < WORDS; i++)
                words[i * apart] = next.word[i];
            words[WORDS * apart] = 6615241U + high + low;
            next = take_quickly(&leaps->one, next);
        }
    }
}
