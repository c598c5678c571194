#include "io/record_fates.h"

#include <stdlib.h>

static int by_place(const kz_record *a, const kz_record *b) {
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

static int by_place_and_date(const void *one, const void *other) {
    const kz_record *a = one;
    const kz_record *b = other;
    return by_place(a, b) ? by_place(a, b) : (a->gone > b->gone) - (a->gone < b->gone);
}

static size_t first_at(const kz_record *fates, size_t count, const kz_record *record) {
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (by_place(&fates[middle], record) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static bool is_fate(const kz_record *record) {
    return !record->present && record->gone != KZ_NO_DATE;
}

bool kz_records_follow_fates(kz_records *records, kz_error *error) {
    kz_record *end = records->records + records->count;
    size_t count = 0;
    for (const kz_record *record = records->records; record < end; record++)
        count += is_fate(record);
    kz_record *fates = kz_allocate(count, sizeof *fates, error);
    if (!fates)
        return false;
    count = 0;
    for (const kz_record *record = records->records; record < end; record++)
        if (is_fate(record))
            fates[count++] = *record;
    qsort(fates, count, sizeof *fates, by_place_and_date);
    for (kz_record *record = records->records; record < end; record++)
        for (size_t i = first_at(fates, count, record);
             i < count && record->gone == KZ_NO_DATE && by_place(&fates[i], record) == 0; i++)
            if (record->present &&
                (fates[i].gone == KZ_LONG_AGO || fates[i].gone >= record->when.last))
                record->gone = fates[i].gone;
    free(fates);
    return true;
}
