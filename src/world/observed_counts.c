#include "world/observed_counts.h"

#include <math.h>
#include <stdlib.h>

static bool is_same_place(const kz_record *a, const kz_record *b) {
    return a->x == b->x && a->y == b->y;
}

static int by_place_and_date(const void *first, const void *second) {
    const kz_record *a = first;
    const kz_record *b = second;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    if (a->y != b->y)
        return a->y < b->y ? -1 : 1;
    return (a->when.first > b->when.first) - (a->when.first < b->when.first);
}

void kz_count_records(kz_record *records, size_t count, const kz_grid *grid, uint32_t *counts) {
    qsort(records, count, sizeof *records, by_place_and_date);
    for (size_t i = 0; i < count;) {
        const kz_record *place = &records[i];
        double sum = 0;
        int dates = 0;
        for (; i < count && is_same_place(place, &records[i]); i++) {
            const kz_record *record = &records[i];
            dates += record == place || record->when.first != record[-1].when.first;
            sum += !record->present ? 0 : record->count ? (double)record->count : INFINITY;
        }
        int row = 0;
        int col = 0;
        if (!kz_grid_cell_at(grid, place->x, place->y, &row, &col))
            continue;
        uint32_t *cell = &counts[(size_t)row * (size_t)grid->cols + (size_t)col];
        if (isinf(sum))
            *cell = KZ_UNCOUNTED;
        else if (sum > 0 && *cell != KZ_UNCOUNTED)
            *cell = (uint32_t)fmin(*cell + fmax(round(sum / dates), 1), KZ_UNCOUNTED - 1);
    }
}
