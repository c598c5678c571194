/* The types of the values in a caller's arrays and in a result's, in the order of kudzu_type. */
#pragma once

#include <stddef.h>

typedef enum {
    KZ_VALUES_DOUBLE,
    KZ_VALUES_FLOAT,
    KZ_VALUES_INT32,
    KZ_VALUES_UINT32,
    KZ_VALUES_INT16,
    KZ_VALUES_UINT16,
    KZ_VALUES_UINT8,
    KZ_VALUES_UINT64, /* no raster has this type, or text */
    KZ_VALUES_TEXT,
} kz_value_type;

static inline size_t kz_value_size(kz_value_type type) {
    static const size_t sizes[] = {
        [KZ_VALUES_DOUBLE] = 8, [KZ_VALUES_FLOAT] = 4,  [KZ_VALUES_INT32] = 4,
        [KZ_VALUES_UINT32] = 4, [KZ_VALUES_INT16] = 2,  [KZ_VALUES_UINT16] = 2,
        [KZ_VALUES_UINT8] = 1,  [KZ_VALUES_UINT64] = 8, [KZ_VALUES_TEXT] = sizeof(char *)};
    return sizes[type];
}
