/* Random bits by cell: cuRAND's Philox and XORWOW on a GPU, and the same streams on a CPU. */
#pragma once

#include "kernels/model/core/plane.h"
#include "kernels/model/random/counter.h"

enum { KZ_XORWOW_WORDS = 6 };

typedef struct {
    uint64_t seed; /* Philox's key */
    uint32_t replicate, step;
    uint32_t *xorwow; /* KZ_XORWOW_WORDS padded planes; NULL under Philox */
    size_t plane_cells;
    /* Optional, under Philox. Where a draw needs double precision, the lane samplers then only set
     * this flag, and the caller must repeat those lanes with NULL here. */
    bool *unfinished;
} kz_random;

/* Five words of shift register, then the Weyl counter. */
KZ_RULE uint32_t kz_step_xorwow(uint32_t words[KZ_XORWOW_WORDS]) {
#ifdef __CUDACC__
    curandState state;
    for (int i = 0; i < 5; i++)
        state.v[i] = words[i];
    state.d = words[5];
    uint32_t bits = curand(&state);
    for (int i = 0; i < 5; i++)
        words[i] = state.v[i];
    words[5] = state.d;
    return bits;
#else
    uint32_t oldest = words[0] ^ (words[0] >> 2);
    KZ_UNROLL
    for (int i = 0; i < 4; i++)
        words[i] = words[i + 1];
    words[4] ^= (words[4] << 4) ^ oldest ^ (oldest << 1);
    words[5] += 362437;
    return words[4] + words[5];
#endif
}

/* The next word of a cell's own generator, whose words lie `stride` apart. */
KZ_RARE uint32_t kz_xorwow(uint32_t *state, size_t stride) {
    uint32_t words[KZ_XORWOW_WORDS];
    for (int i = 0; i < KZ_XORWOW_WORDS; i++)
        words[i] = state[i * stride];
    uint32_t bits = kz_step_xorwow(words);
    for (int i = 0; i < KZ_XORWOW_WORDS; i++)
        state[i * stride] = words[i];
    return bits;
}

/* Lanes that need no word get 2^31, which never sends a sampler to double precision. */
KZ_RULE void kz_xorwow_lanes(const kz_random *random, size_t cell, const uint32_t need[KZ_LANES],
                             uint32_t bits[KZ_LANES]) {
    uint32_t any = 0;
    KZ_EACH_LANE (lane) {
        any |= need[lane];
        bits[lane] = 1U << 31;
    }
    if (!any)
        return;
    kz_lanes32 planes[KZ_XORWOW_WORDS];
    KZ_UNROLL
    for (int i = 0; i < KZ_XORWOW_WORDS; i++)
        planes[i] = *(const kz_lanes32 *)(random->xorwow + i * random->plane_cells + cell);
    KZ_EACH_LANE (lane) {
        uint32_t words[KZ_XORWOW_WORDS];
        KZ_UNROLL
        for (int i = 0; i < KZ_XORWOW_WORDS; i++)
            words[i] = planes[i].at[lane];
        uint32_t word = kz_step_xorwow(words);
        bits[lane] = need[lane] ? word : bits[lane];
        KZ_UNROLL
        for (int i = 0; i < KZ_XORWOW_WORDS; i++)
            planes[i].at[lane] = need[lane] ? words[i] : planes[i].at[lane];
    }
    KZ_UNROLL
    for (int i = 0; i < KZ_XORWOW_WORDS; i++)
        *(kz_lanes32 *)(random->xorwow + i * random->plane_cells + cell) = planes[i];
}

/* Block 0 is shared by four neighbours, a word each; the later blocks are one cell's alone. */
KZ_RULE kz_block kz_counter_of(const kz_random *random, size_t cell, uint32_t purpose) {
    kz_block counter = {
        {(uint32_t)cell, random->step << KZ_PURPOSE_BITS | purpose,
         random->replicate << (KZ_CELL_BITS - 32) | (uint32_t)((uint64_t)cell >> 32), 0}};
    return counter;
}

KZ_RULE kz_block kz_block_of(const kz_random *random, size_t cell, uint32_t purpose,
                             uint32_t block) {
    kz_block counter = kz_counter_of(random, cell, purpose);
    counter.word[3] = block;
    return kz_philox(counter, random->seed);
}

KZ_RARE kz_lanes32 kz_xorwow_by_value(kz_random random, size_t cell, kz_lanes32 need) {
    kz_lanes32 bits;
    kz_xorwow_lanes(&random, cell, need.at, bits.at);
    return bits;
}

/* Each lane's first word. Under XORWOW, only the lanes that `need` one draw. */
KZ_RULE void kz_first_bits(const kz_random *random, size_t cell, uint32_t purpose,
                           const uint32_t need[KZ_LANES], uint32_t bits[KZ_LANES]) {
    if (!KZ_UNLIKELY(random->xorwow)) {
        kz_philox_lanes(kz_counter_of(random, cell, purpose), random->seed, bits);
        return;
    }
    kz_lanes32 words = kz_xorwow_by_value(*random, cell, kz_whole_lanes(need));
    KZ_EACH_LANE (lane)
        bits[lane] = words.at[lane];
}

/* The block that eight neighbours share where half a word each is enough. */
KZ_RULE kz_block kz_counter_of_halves(const kz_random *random, size_t cell, uint32_t purpose) {
    return kz_counter_of(random, cell / 8 * 4, purpose);
}

/* The high half of each lane's first word. The low half is 0 under Philox. */
KZ_RULE void kz_first_halves(const kz_random *random, size_t cell, uint32_t purpose,
                             const uint32_t need[KZ_LANES], uint32_t bits[KZ_LANES]) {
    if (random->xorwow) {
        kz_xorwow_lanes(random, cell, need, bits);
        return;
    }
    enum { WORDS = KZ_LANES > 8 ? KZ_LANES / 2 : 4 };
    uint32_t words[WORDS];
    kz_philox_words(kz_counter_of_halves(random, cell, purpose), random->seed, WORDS, words);
    if (KZ_LANES < 8 && cell % 8) {
        words[0] = words[2];
        words[1] = words[3];
    }
    for (size_t word = 0; word < KZ_LANES / 2; word++) {
        bits[2 * word] = words[word] << 16;
        bits[2 * word + 1] = words[word] & 0xFFFF0000U;
    }
}

/* The source of one of several draws that a cell makes for one purpose. It has the key of the
 * individual with that number. */
KZ_RULE kz_random kz_random_of_draw(const kz_random *random, uint32_t draw) {
    kz_random own = *random;
    own.seed += draw * KZ_KEY_STRIDE;
    return own;
}

/* As many further words as one cell wants for one purpose in one step. */
typedef struct {
    uint32_t *xorwow;
    size_t stride;
    uint64_t key;
    kz_block counter, block;
    uint32_t left;
} kz_stream;

KZ_RULE kz_stream kz_stream_of(const kz_random *random, size_t cell, uint32_t purpose) {
    kz_stream stream = {
        random->xorwow ? random->xorwow + cell : NULL, random->plane_cells, random->seed,
        kz_counter_of(random, cell, purpose),          {{0, 0, 0, 0}},      0};
    return stream;
}

/* Under Philox each of a cell's individuals has a key of its own, so they can go in any order. */
KZ_RULE kz_stream kz_stream_of_individual(const kz_random *random, size_t cell, uint32_t purpose,
                                          uint32_t individual) {
    kz_stream stream = kz_stream_of(random, cell, purpose);
    stream.key += individual * KZ_KEY_STRIDE;
    return stream;
}

KZ_RARE kz_block kz_further_block(kz_block counter, uint64_t key) {
    return kz_philox(counter, key);
}

KZ_RULE uint32_t kz_bits(kz_stream *stream) {
    if (stream->xorwow)
        return kz_xorwow(stream->xorwow, stream->stride);
    if (stream->left == 0) {
        stream->counter.word[3]++;
        stream->block = kz_further_block(stream->counter, stream->key);
        stream->left = 4;
    }
    stream->left--;
    kz_block block = stream->block;
    kz_block rest = {{block.word[1], block.word[2], block.word[3], 0}};
    stream->block = rest;
    return block.word[0];
}

/* Uniform on (0, 1], from 64 bits: small values keep their precision. */
KZ_RULE double kz_uniform_of(uint32_t high, uint32_t low) {
    return fma((double)high, 0x1p-32, ((double)low + 0.5) * 0x1p-64);
}

KZ_RULE double kz_uniform(kz_stream *stream) {
    uint32_t high = kz_bits(stream);
    return kz_uniform_of(high, kz_bits(stream));
}

/* Uniform on 0 .. bound - 1, with a bias below bound / 2^64. */
KZ_RULE uint64_t kz_below(kz_stream *stream, uint64_t bound) {
    uint64_t high = kz_bits(stream);
    return (uint64_t)((kz_uint128)(high << 32 | kz_bits(stream)) * bound >> 64);
}
