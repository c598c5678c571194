#include "result/ensemble.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const kz_result_map *either(const kz_result *result, const char *best, const char *other) {
    const kz_result_map *map = kz_result_find_map(result, best, NULL);
    return map ? map : kz_result_find_map(result, other, NULL);
}

const kz_result_map *kz_result_state_map(const kz_result *result) {
    return either(result, "probability", "abundance");
}

const kz_result_map *kz_result_arrival_map(const kz_result *result) {
    return either(result, "arrival_median", "arrival");
}

bool kz_is_first_replicate_map(const kz_result_header *header, const kz_result_map *map) {
    static const char *const of_all[] = {KZ_LAYER_PREFIX, "arrival_",      "observed_",
                                         "predicted_",    "probability",   "first_recorded",
                                         "posterior_",    "recorded_later"};
    for (size_t i = 0; i < sizeof of_all / sizeof *of_all; i++)
        if (strncmp(map->name, of_all[i], strlen(of_all[i])) == 0)
            return false;
    return header->replicates > 1 && !kz_is_among(map->name, "abundance_mean|abundance_variance");
}

/* The step nearest to `mean` among those that round to the snapshot at `median`. */
static float unrounded(const kz_result *result, float median, float mean) {
    const int *steps = result->snapshot_steps;
    int last = result->snapshot_count - 1;
    if (median < 0 || last < 1)
        return median;
    int at = (int)fmin(ceil((double)median / steps[1]), last);
    int earliest = at > 0 ? (steps[at - 1] + steps[at] + 1) / 2 : 0;
    int latest = at < last ? (steps[at] + steps[at + 1] - 1) / 2 : steps[last];
    return fminf(fmaxf(mean > 0 ? fmaxf(roundf(mean), 1) : 0, (float)earliest), (float)latest);
}

bool kz_result_read_shown(kz_result *result, const kz_result_map *map, int snapshot, float *values,
                          kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    if (!kz_result_read_floats(result, map, snapshot, 0, grid->rows, values, error))
        return false;
    bool is_mean = strcmp(map->name, "arrival_mean") == 0;
    bool is_rounded =
        strcmp(map->name, "arrival_median") == 0 && strstr(map->description, KZ_ROUNDED_ARRIVAL);
    if (!is_mean && !is_rounded)
        return true;
    const kz_result_map *partner =
        kz_result_find_map(result, is_mean ? "arrival_median" : "arrival_mean", error);
    size_t cells = kz_grid_cells(grid);
    float *others = partner ? kz_allocate(cells, sizeof *others, error) : NULL;
    bool ok = others && kz_result_read_floats(result, partner, 0, 0, grid->rows, others, error);
    for (size_t i = 0; ok && i < cells; i++)
        if (values[i] >= 0)
            values[i] = is_rounded      ? unrounded(result, values[i], others[i])
                        : others[i] < 0 ? -1
                                        : values[i];
    free(others);
    return ok;
}

bool kz_is_arrival_map(const char *name) {
    return kz_is_among(name, "arrival|arrival_mean|arrival_q05|arrival_median|arrival_q95");
}

bool kz_is_chance_map(const char *variable) {
    return kz_is_among(variable, "probability|probability_recorded") ||
           strncmp(variable, "predicted_", strlen("predicted_")) == 0;
}
