#include "io/records/eradications.h"

#include <stdlib.h>

static int by_place(const kz_record *a, const kz_record *b) {
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

static int by_place_and_date(const void *one, const void *other) {
    const kz_record *a = one;
    const kz_record *b = other;
    return by_place(a, b) ? by_place(a, b) : (a->gone > b->gone) - (a->gone < b->gone);
}

static size_t first_at(const kz_record *eradications, size_t count, const kz_record *record) {
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (by_place(&eradications[middle], record) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool kz_eradications_add(kz_eradications *eradications, const kz_record *row, kz_error *error) {
    if (eradications->count == eradications->room) {
        eradications->room = 2 * eradications->room + 16;
        kz_record *larger = realloc(eradications->rows, eradications->room * sizeof *larger);
        if (!larger)
            return kz_fail(error, "out of memory");
        eradications->rows = larger;
    }
    kz_record *added = &eradications->rows[eradications->count++];
    *added = *row;
    added->gone = row->when.last == KZ_NO_DATE ? KZ_LONG_AGO : row->when.last;
    return true;
}

void kz_eradications_apply(kz_eradications *all, kz_records *records) {
    kz_record *eradications = all->rows;
    size_t count = all->count;
    if (count == 0 || records->count == 0)
        return;
    kz_record *end = records->records + records->count;
    qsort(eradications, count, sizeof *eradications, by_place_and_date);
    for (kz_record *record = records->records; record < end; record++)
        for (size_t i = first_at(eradications, count, record);
             i < count && record->gone == KZ_NO_DATE && by_place(&eradications[i], record) == 0;
             i++)
            if (record->present &&
                (eradications[i].gone == KZ_LONG_AGO || eradications[i].gone >= record->when.last))
                record->gone = eradications[i].gone;
}
