/* Finds the lanes that are not 0. */
#pragma once

#include "kernels/model/core/portable.h"

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

KZ_RULE bool kz_any(const uint32_t values[KZ_LANES]) {
#if defined(__AVX512F__) && !defined(__CUDACC__)
    __m512i any = _mm512_setzero_si512();
    KZ_UNROLL
    for (int lane = 0; lane < KZ_LANES; lane += 16)
        any |= _mm512_loadu_si512(values + lane);
    return _mm512_test_epi32_mask(any, any) != 0;
#elif defined(__AVX2__) && !defined(__CUDACC__)
    __m256i any = _mm256_setzero_si256();
    KZ_UNROLL
    for (int lane = 0; lane < KZ_LANES; lane += 8)
        any |= _mm256_loadu_si256((const __m256i *)(values + lane));
    return !_mm256_testz_si256(any, any);
#else
    uint32_t any = 0;
    KZ_EACH_LANE (lane)
        any |= values[lane];
    return any != 0;
#endif
}

#ifdef __CUDACC__

#define KZ_EACH_LANE_WITH(lane, values)                                                            \
    KZ_EACH_LANE (lane)                                                                            \
        if ((values)[lane])

#else

/* A bit for each lane. Compilers do not find these instructions by themselves. */
KZ_RULE uint64_t kz_lanes_with(const uint32_t values[KZ_LANES]) {
    uint64_t set = 0;
#if defined(__AVX512F__)
    KZ_UNROLL
    for (int lane = 0; lane < KZ_LANES; lane += 16) {
        __m512i some = _mm512_loadu_si512(values + lane);
        set |= (uint64_t)_mm512_test_epi32_mask(some, some) << lane;
    }
#elif defined(__AVX2__)
    KZ_UNROLL
    for (int lane = 0; lane < KZ_LANES; lane += 8) {
        __m256i zero = _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)(values + lane)),
                                          _mm256_setzero_si256());
        set |= (uint64_t)(_mm256_movemask_ps(_mm256_castsi256_ps(zero)) ^ 0xFF) << lane;
    }
#else
    KZ_EACH_LANE (lane)
        set |= (uint64_t)(values[lane] != 0) << lane;
#endif
    return set;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared. */
#define KZ_EACH_LANE_WITH(lane, values)                                                            \
    for (uint64_t kz_left = kz_lanes_with(values), lane = 0;                                       \
         kz_left && (lane = (uint64_t)__builtin_ctzll(kz_left), true); kz_left &= kz_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
