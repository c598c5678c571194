/* The only ways in which one cell's rule may touch what another's does. All are on integers, so
 * their order changes nothing. */
#pragma once

#include "kernels/model/core/portable.h"

/* NOLINTBEGIN(readability-non-const-parameter): the check misses writes by the builtins. */

/* Returns the old value. */
KZ_RULE uint32_t kz_add32(uint32_t *sum, uint32_t value) {
#ifdef __CUDACC__
    return atomicAdd(sum, value);
#else
    return __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

KZ_RULE void kz_add64(uint64_t *sum, uint64_t value) {
    if (value == 0)
        return;
#ifdef __CUDACC__
    atomicAdd((unsigned long long *)sum, value);
#else
    __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

KZ_RULE bool kz_flag_is_set(const uint8_t *flag) {
#ifdef __CUDACC__
    return *flag != 0;
#else
    return __atomic_load_n(flag, __ATOMIC_RELAXED) != 0;
#endif
}

/* Sets a flag. Reads first, since many cells set the same one and writes contend for its cache
 * line. */
KZ_RULE void kz_set_flag(uint8_t *flag) {
    if (kz_flag_is_set(flag))
        return;
#ifdef __CUDACC__
    *flag = 1;
#else
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

/* Makes `most` at least `value`. */
KZ_RULE void kz_atomic_max32(uint32_t *most, uint32_t value) {
#ifdef __CUDACC__
    if (*most < value)
        atomicMax(most, value);
#else
    uint32_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
#endif
}

/* NOLINTEND(readability-non-const-parameter) */
