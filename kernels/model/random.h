/* Random bits by cell: cuRAND's Philox and XORWOW on a GPU, and the same streams on a CPU. */
#pragma once

#include "kernels/model/plane.h"

#ifdef __CUDACC__
#include <curand_kernel.h>
#endif

/* What a Philox counter has room for. */
enum { KZ_MAX_STEPS = (1 << 20) - 1, KZ_MAX_REPLICATES = 1 << 28, KZ_MAX_ENTRIES = 256 };

/* Each process has streams of its own, so a change to one leaves the others' draws alone. */
typedef enum {
    KZ_DRAW_JUMP,
    KZ_DRAW_FLY,
    KZ_DRAW_SURVIVE,
    KZ_DRAW_ADVANCE,
    KZ_DRAW_MOVE,
    KZ_DRAW_SETTLE,
    KZ_DRAW_RECRUIT,
    KZ_DRAW_LANDED,
    KZ_DRAW_CELL_SURVIVE,
    KZ_DRAW_INTRODUCE,
    KZ_DRAW_ARRIVE,
    KZ_DRAW_THIN,
    KZ_DRAW_MANAGE,
    KZ_DRAW_OBSERVE,
} kz_process;

enum { KZ_XORWOW_WORDS = 6 };

typedef struct {
    uint64_t seed;
    uint32_t replicate, step;
    uint32_t *xorwow; /* KZ_XORWOW_WORDS padded planes; NULL under Philox */
    size_t plane_cells;
} kz_random;

typedef struct {
    uint32_t word[4];
} kz_block;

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
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53U * a;
        uint64_t second = (uint64_t)0xCD9E8D57U * c;
        a = (uint32_t)(second >> 32) ^ b ^ key0;
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ key1;
        d = (uint32_t)first;
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    kz_block block = {{a, b, c, d}};
#endif
    return block;
}

/* The next word of a cell's own generator: five words of shift register, then the Weyl counter. */
KZ_RULE uint32_t kz_xorwow(const kz_random *random, size_t cell) {
    uint32_t *words = random->xorwow + cell;
    size_t apart = random->plane_cells;
#ifdef __CUDACC__
    curandState state;
    for (int i = 0; i < 5; i++)
        state.v[i] = words[i * apart];
    state.d = words[5 * apart];
    uint32_t bits = curand(&state);
    for (int i = 0; i < 5; i++)
        words[i * apart] = state.v[i];
    words[5 * apart] = state.d;
    return bits;
#else
    uint32_t oldest = words[0] ^ (words[0] >> 2);
    uint32_t newest = words[4 * apart];
    for (size_t i = 0; i < 4; i++)
        words[i * apart] = words[(i + 1) * apart];
    words[4 * apart] = newest ^ (newest << 4) ^ oldest ^ (oldest << 1);
    words[5 * apart] += 362437;
    return words[4 * apart] + words[5 * apart];
#endif
}

/* A process, and which stage or entry of the scenario it is for. */
KZ_RULE uint32_t kz_purpose(kz_process process, int entry) {
    return (uint32_t)process << 8 | (uint32_t)entry;
}

/* Block 0 is shared by four neighbours, a word each; the later blocks are one cell's alone. */
KZ_RULE kz_block kz_block_of(const kz_random *random, size_t cell, uint32_t purpose,
                             uint32_t block) {
    kz_block counter = {{(uint32_t)cell, random->step << 12 | purpose,
                         random->replicate << 4 | (uint32_t)((uint64_t)cell >> 32), block}};
    return kz_philox(counter, random->seed);
}

/* Each lane's first word. Under XORWOW, only the lanes that `need` one draw. */
KZ_RULE void kz_first_bits(const kz_random *random, size_t cell, uint32_t purpose,
                           const uint32_t need[KZ_LANES], uint32_t bits[KZ_LANES]) {
    if (random->xorwow) {
        KZ_EACH_LANE (lane)
            bits[lane] = need[lane] ? kz_xorwow(random, cell + lane) : 0;
        return;
    }
    for (size_t lane = 0; lane < KZ_LANES; lane += 4) {
        kz_block block = kz_block_of(random, cell + lane, purpose, 0);
        KZ_UNROLL
        for (size_t i = 0; i < 4; i++)
            bits[lane + i] = block.word[i];
    }
}

/* As many further words as one cell wants for one purpose in one step. */
typedef struct {
    const kz_random *random;
    size_t cell;
    uint32_t purpose, blocks, left;
    kz_block block;
} kz_stream;

KZ_RULE kz_stream kz_stream_of(const kz_random *random, size_t cell, uint32_t purpose) {
    kz_stream stream = {random, cell, purpose, 0, 0, {{0, 0, 0, 0}}};
    return stream;
}

KZ_RARE uint32_t kz_bits(kz_stream *stream) {
    if (stream->random->xorwow)
        return kz_xorwow(stream->random, stream->cell);
    if (stream->left == 0) {
        stream->block =
            kz_block_of(stream->random, stream->cell, stream->purpose, ++stream->blocks);
        stream->left = 4;
    }
    return stream->block.word[--stream->left];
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
