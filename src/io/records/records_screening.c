#include "io/records/records_screening.h"

#include <math.h>
#include <stdlib.h>

/* Real counts have a long tail, but no such gap in it, nor one so far above the median that it
 * outweighs all below it. */
enum { LEAST_OUTLIER = 5000, GAP = 100, TIMES_MEDIAN = 1000 };

static const double METRES_PER_DEGREE = 111e3;

static double longer_side(const kz_grid *grid) {
    double unit = grid->metres_per_unit > 0 ? grid->metres_per_unit : METRES_PER_DEGREE;
    return unit * fmax(grid->cell_width, grid->cell_height);
}

bool kz_record_is_imprecise(const kz_record *record, const kz_grid *grid) {
    /* A cell of 1 km may be slightly less after a change of units. */
    return record->uncertainty > longer_side(grid) * (1 + 1e-6);
}

bool kz_records_check_units(const kz_records *records, const char *path, const kz_grid *grid,
                            const kz_notes *notes, kz_error *error) {
    double scale = records->unitless_fractions ? METRES_PER_DEGREE : 1;
    for (const kz_record *each = records->records; each < records->records + records->count; each++)
        if (each->unitless && each->uncertainty * scale > longer_side(grid))
            return kz_refuse_doubtful(
                notes, error,
                "%s:%u: `%s` has no unit, and its %g may be more than a cell. If it is metres, "
                "name it with `columns.uncertainty` (--column uncertainty=NAME); or add (km), (ft) "
                "or (degrees) to its heading; or set that key to \"\" to take every place as exact",
                path, each->line, records->unitless, each->uncertainty);
    return true;
}

bool kz_records_drop_imprecise(kz_records *records, const char *path, const kz_grid *grid,
                               kz_error *error) {
    size_t kept = 0;
    size_t count = records->count;
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, records->records[i].uncertainty);
        if (!kz_record_is_imprecise(&records->records[i], grid))
            records->records[kept++] = records->records[i];
    }
    records->dropped[KZ_DROPPED_IMPRECISE_PLACE] += count - kept;
    records->count = kept;
    return kept > 0 || count == 0 ||
           kz_refuse(error,
                     "%s: every record is uncertain by %.0f m or more, and so is no evidence for "
                     "one cell of %.0f m; use cells at least that large",
                     path, least, longer_side(grid));
}

static int compare_counts(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

bool kz_records_find_outlier(const kz_records *records, uint32_t *least, kz_error *error) {
    uint32_t *counts = kz_allocate(records->count, sizeof *counts, error);
    if (!counts)
        return false;
    size_t size = 0;
    for (const kz_record *each = records->records; each < records->records + records->count; each++)
        if (each->present)
            counts[size++] = each->count ? each->count : 1;
    qsort(counts, size, sizeof *counts, compare_counts);
    *least = 0;
    uint64_t below = 0;
    for (size_t i = 0; i < size && !*least; below += counts[i++])
        if (i >= (size + 1) / 2 && counts[i] >= LEAST_OUTLIER &&
            (counts[i] / GAP >= counts[i - 1] ||
             (counts[i] > below && counts[i] / TIMES_MEDIAN >= counts[(size - 1) / 2])))
            *least = counts[i];
    free(counts);
    return true;
}
