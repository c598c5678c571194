/* Results that threads share, so that each is worked out once. A result must follow from its key
 * alone, since a memo that is full or NULL keeps nothing. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct kz_memo kz_memo;

typedef struct {
    const void *subject; /* an address that is the caller's own */
    uint64_t version;
    double numbers[4];
} kz_memo_key;

kz_memo *kz_memo_create(kz_error *error);
void kz_memo_free(kz_memo *memo);

/* NULL if there is none. It lasts as long as the memo. */
const void *kz_memo_find(const kz_memo *memo, kz_memo_key key);

/* Copies the result. */
void kz_memo_keep(kz_memo *memo, kz_memo_key key, const void *result, size_t bytes);
