#include "base/ranks.h"

#include <string.h>

bool kz_ranks_agree(kz_ranks *ranks, bool ok, kz_error *error) {
    if (ranks->size == 1)
        return ok;
    char failed[KZ_MAX_RANKS];
    failed[ranks->rank] = (char)!ok;
    kz_ranks_gather(ranks, failed, 1);
    const char *found = memchr(failed, 1, (size_t)ranks->size);
    if (!found)
        return true;
    int first = (int)(found - failed);
    ranks->broadcast(ranks->context, error, sizeof *error, first);
    if (first > 0)
        kz_error_prefix(error, "rank %d", first);
    ranks->agreed = true;
    return false;
}

void kz_ranks_broadcast(const kz_ranks *ranks, void *bytes, size_t size) {
    if (ranks->size > 1)
        ranks->broadcast(ranks->context, bytes, size, 0);
}

void kz_ranks_gather(const kz_ranks *ranks, void *parts, size_t size) {
    if (ranks->size > 1)
        ranks->gather(ranks->context, parts, size);
}

void kz_ranks_sum(const kz_ranks *ranks, void *values, size_t count, size_t value_size) {
    if (ranks->size > 1)
        ranks->sum(ranks->context, values, count, value_size);
}
