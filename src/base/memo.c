/* A hash table that only grows, so that it needs no lock. */
#include "base/memo.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT_BITS = 14, SLOTS = 1 << SLOT_BITS, MOST_ENTRIES = SLOTS / 2, MOST_BYTES = 32 << 20 };

typedef struct {
    kz_memo_key key;
    max_align_t result[];
} entry;

struct kz_memo {
    _Atomic(entry *) slots[SLOTS];
    atomic_size_t count, bytes;
};

kz_memo *kz_memo_create(kz_error *error) {
    return kz_allocate(1, sizeof(kz_memo), error);
}

void kz_memo_free(kz_memo *memo) {
    for (size_t slot = 0; memo && slot < SLOTS; slot++)
        free(memo->slots[slot]);
    free(memo);
}

static size_t first_slot(const kz_memo_key *key) {
    uint64_t words[sizeof key->numbers / sizeof(uint64_t)];
    memcpy(words, key->numbers, sizeof words);
    uint64_t hash = (uintptr_t)key->subject ^ key->version;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        hash = (hash ^ hash >> 32 ^ words[i]) * 0x9E3779B97F4A7C15U;
    return hash >> (64 - SLOT_BITS);
}

static bool is_same_key(const kz_memo_key *a, const kz_memo_key *b) {
    bool same = a->subject == b->subject && a->version == b->version;
    for (size_t i = 0; i < sizeof a->numbers / sizeof *a->numbers; i++)
        same = same && a->numbers[i] == b->numbers[i];
    return same;
}

const void *kz_memo_find(const kz_memo *memo, kz_memo_key key) {
    for (size_t slot = first_slot(&key); memo; slot = (slot + 1) % SLOTS) {
        const entry *held = memo->slots[slot];
        if (!held || is_same_key(&held->key, &key))
            return held ? held->result : NULL;
    }
    return NULL;
}

static bool insert(kz_memo *memo, entry *fresh) {
    for (size_t slot = first_slot(&fresh->key);; slot = (slot + 1) % SLOTS) {
        entry *held = NULL;
        if (atomic_compare_exchange_strong(&memo->slots[slot], &held, fresh))
            return true;
        if (is_same_key(&held->key, &fresh->key))
            return false;
    }
}

void kz_memo_keep(kz_memo *memo, kz_memo_key key, const void *result, size_t bytes) {
    if (!memo)
        return;
    size_t count = atomic_fetch_add(&memo->count, 1);
    size_t used = atomic_fetch_add(&memo->bytes, bytes);
    bool has_room = count < MOST_ENTRIES && used + bytes <= MOST_BYTES;
    entry *fresh = has_room ? malloc(sizeof *fresh + bytes) : NULL;
    if (fresh) {
        fresh->key = key;
        memcpy(fresh->result, result, bytes);
    }
    if (fresh && insert(memo, fresh))
        return;
    free(fresh);
    memo->count--;
    memo->bytes -= bytes;
}
