/* Philox4x32-10: cuRAND's on a GPU, and the same function on a CPU. */
#pragma once

#include "kernels/model/core/lane_sets.h"

#ifdef __CUDACC__
#include <curand_kernel.h>
#endif

typedef struct {
    uint32_t word[4];
} kz_block;

enum { KZ_PHILOX_ROUNDS = 10 };
#define KZ_PHILOX_MULTIPLIER_A 0xD2511F53U
#define KZ_PHILOX_MULTIPLIER_C 0xCD9E8D57U
#define KZ_PHILOX_BUMP_0 0x9E3779B9U
#define KZ_PHILOX_BUMP_1 0xBB67AE85U

KZ_RULE kz_block kz_philox(kz_block counter, uint64_t seed) {
    uint32_t key0 = (uint32_t)seed;
    uint32_t key1 = (uint32_t)(seed >> 32);
    uint32_t a = counter.word[0];
    uint32_t b = counter.word[1];
    uint32_t c = counter.word[2];
    uint32_t d = counter.word[3];
#ifdef __CUDACC__
    uint4 bits = curand_Philox4x32_10(make_uint4(a, b, c, d), make_uint2(key0, key1));
    kz_block block = {{bits.x, bits.y, bits.z, bits.w}};
#else
    KZ_UNROLL
    for (int round = 0; round < KZ_PHILOX_ROUNDS; round++) {
        uint64_t first = (uint64_t)KZ_PHILOX_MULTIPLIER_A * a;
        uint64_t second = (uint64_t)KZ_PHILOX_MULTIPLIER_C * c;
        a = (uint32_t)(second >> 32) ^ b ^ key0;
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ key1;
        d = (uint32_t)first;
        key0 += KZ_PHILOX_BUMP_0;
        key1 += KZ_PHILOX_BUMP_1;
    }
    kz_block block = {{a, b, c, d}};
#endif
    return block;
}

#if defined(__AVX2__) && !defined(__CUDACC__)

/* Each word sits in the low half of 64 bits, whose high half the multiplication ignores. */
#ifdef __AVX512F__
typedef uint64_t kz_word_vector __attribute__((vector_size(64)));
#define KZ_VECTOR_MULTIPLY(words, by)                                                              \
    (kz_word_vector) _mm512_mul_epu32((__m512i)(words), _mm512_set1_epi64(by))
#define KZ_VECTOR_SWAP(words) ((kz_word_vector)_mm512_shuffle_epi32((__m512i)(words), 0xB1))
#define KZ_VECTOR_LOW(x, y) _mm512_unpacklo_epi64((__m512i)(x), (__m512i)(y))
#define KZ_VECTOR_HIGH(x, y) _mm512_unpackhi_epi64((__m512i)(x), (__m512i)(y))
#define KZ_VECTOR_CELLS                                                                            \
    { 0, 16, 4, 20, 8, 24, 12, 28 }
#else
typedef uint64_t kz_word_vector __attribute__((vector_size(32)));
#define KZ_VECTOR_MULTIPLY(words, by)                                                              \
    (kz_word_vector) _mm256_mul_epu32((__m256i)(words), _mm256_set1_epi64x(by))
#define KZ_VECTOR_SWAP(words) ((kz_word_vector)_mm256_shuffle_epi32((__m256i)(words), 0xB1))
#define KZ_VECTOR_LOW(x, y) _mm256_unpacklo_epi64((__m256i)(x), (__m256i)(y))
#define KZ_VECTOR_HIGH(x, y) _mm256_unpackhi_epi64((__m256i)(x), (__m256i)(y))
#define KZ_VECTOR_CELLS                                                                            \
    { 0, 8, 4, 12 }
#endif

/* The blocks are in the order that interleaving their words undoes. */
KZ_RULE void kz_philox_words(kz_block first, uint64_t seed, uint32_t words, uint32_t *bits) {
    const kz_word_vector cells = KZ_VECTOR_CELLS;
    const kz_word_vector none = {0};
    enum { LANES = sizeof cells / 2, SETS = KZ_LANES / LANES };
    uint32_t sets = words / LANES;
    kz_word_vector a[SETS], b[SETS], c[SETS], d[SETS];
    KZ_UNROLL
    for (uint32_t set = 0; set < sets; set++) {
        a[set] = cells + (first.word[0] + set * LANES);
        b[set] = none + first.word[1];
        c[set] = none + first.word[2];
        d[set] = none + first.word[3];
    }
    uint32_t key0 = (uint32_t)seed;
    uint32_t key1 = (uint32_t)(seed >> 32);
    /* The sets take each round together, which hides the latency of the multiplications. */
    KZ_UNROLL
    for (int round = 0; round < KZ_PHILOX_ROUNDS; round++) {
        KZ_UNROLL
        for (uint32_t set = 0; set < sets; set++) {
            kz_word_vector of_a = KZ_VECTOR_MULTIPLY(a[set], KZ_PHILOX_MULTIPLIER_A);
            kz_word_vector of_c = KZ_VECTOR_MULTIPLY(c[set], KZ_PHILOX_MULTIPLIER_C);
            a[set] = KZ_VECTOR_SWAP(of_c) ^ b[set] ^ key0;
            b[set] = of_c;
            c[set] = KZ_VECTOR_SWAP(of_a) ^ d[set] ^ key1;
            d[set] = of_a;
        }
        key0 += KZ_PHILOX_BUMP_0;
        key1 += KZ_PHILOX_BUMP_1;
    }
    KZ_UNROLL
    for (size_t set = 0; set < sets; set++) {
        kz_word_vector ab = (a[set] & UINT32_MAX) | b[set] << 32;
        kz_word_vector cd = (c[set] & UINT32_MAX) | d[set] << 32;
        kz_word_vector low = (kz_word_vector)KZ_VECTOR_LOW(ab, cd);
        kz_word_vector high = (kz_word_vector)KZ_VECTOR_HIGH(ab, cd);
        memcpy(bits + set * LANES, &low, sizeof low);
        memcpy(bits + set * LANES + LANES / 2, &high, sizeof high);
    }
}

#else

/* From the blocks whose counters are 4 apart from `first` on. `words` is a constant: KZ_LANES or,
 * on a CPU, half of it. */
KZ_RULE void kz_philox_words(kz_block first, uint64_t seed, uint32_t words, uint32_t *bits) {
    for (uint32_t lane = 0; lane < words; lane += 4) {
        kz_block counter = first;
        counter.word[0] += lane;
        kz_block block = kz_philox(counter, seed);
        KZ_UNROLL
        for (size_t i = 0; i < 4; i++)
            bits[lane + i] = block.word[i];
    }
}

#endif

KZ_RULE void kz_philox_lanes(kz_block first, uint64_t seed, uint32_t bits[KZ_LANES]) {
    kz_philox_words(first, seed, KZ_LANES, bits);
}
