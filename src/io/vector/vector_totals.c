/* Shares each feature's value out among its cells, so that the total is kept. */
#include "geo/warp_count.h"
#include "io/vector/burn_job.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    kz_burn_job *map;
    double *sums;
    double value, amount; /* of the feature */
    double passed, given; /* of those, so far */
} sharing;

/* A count's whole part goes out in whole numbers, so that it stays within its own feature. */
static void give(sharing *job, size_t cell, double amount) {
    double *sum = &job->sums[cell];
    double whole = job->map->legend->whole && isfinite(job->value) ? floor(job->value) : 0;
    job->passed += amount;
    double due = floor(whole * job->passed / job->amount + 0.5);
    /* What cannot be a count must reach the checks, and is never hidden in a sum. */
    if (job->value < 0 || *sum < 0)
        *sum = fmin(*sum, job->value);
    else
        *sum = (isnan(*sum) ? 0 : *sum) + due - job->given +
               (job->value - whole) * amount / job->amount;
    job->given = due;
}

static double amount_on_map(const kz_shares *shares) {
    double amount = 0;
    for (size_t i = 0; i < shares->count; i++)
        amount += shares->runs[i].amount * (double)shares->runs[i].count;
    return amount;
}

static bool share_feature(kz_burn_job *map, kz_part *first, const kz_part *end, double *sums) {
    sharing job = {map, .value = first->value};
    job.sums = sums;
    for (kz_part *part = first; part < end; part++) {
        if (!kz_share_out_part(map, part))
            return false;
        /* The area of an outline that crosses itself is less than that of its cells. */
        job.amount += fmax(kz_shape_amount(part->shape, map->grid), amount_on_map(&map->shares));
        part->marks = map->shares.count > 0;
    }
    for (const kz_part *part = first; part < end; part++) {
        if (end > first + 1 && !kz_share_out_part(map, part))
            return false;
        for (size_t i = 0; i < map->shares.count; i++)
            for (size_t along = 0; along < map->shares.runs[i].count; along++)
                give(&job, map->shares.runs[i].first + along, map->shares.runs[i].amount);
    }
    return true;
}

bool kz_burn_totals(kz_burn_job *map) {
    size_t cells = kz_grid_cells(map->grid);
    double *sums = kz_allocate(cells, sizeof *sums, map->error);
    if (!sums)
        return false;
    for (size_t i = 0; i < cells; i++)
        sums[i] = NAN;
    kz_part *parts = map->file.parts;
    bool ok = true;
    for (size_t first = 0, end = 1; ok && end <= map->file.part_count; end++)
        if (end == map->file.part_count || parts[end].begins_feature) {
            ok = share_feature(map, parts + first, parts + end, sums);
            first = end;
        }
    double total = 0;
    for (size_t i = 0; i < cells; i++) {
        map->values[i] = (float)sums[i];
        total += isnan(sums[i]) ? 0 : sums[i];
    }
    free(sums);
    if (map->legend->whole)
        kz_counts_round(map->grid, map->values);
    for (size_t i = 0; i < cells; i++)
        map->values[i] = isnan(map->values[i]) ? map->legend->background : map->values[i];
    if (ok && map->file.by_dimension[0].count < map->file.part_count)
        kz_note(
            map->notes, KZ_NOTE,
            "%s: each feature's value is shared out among its cells, %.9g in all on the map. For "
            "a value that holds in each cell, give the layer resample = \"mean\"",
            map->path, total);
    return ok;
}
