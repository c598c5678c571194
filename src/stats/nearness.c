#include "stats/nearness.h"

#include "geo/distance.h"
#include "stats/blur.h"

#include <math.h>
#include <stdlib.h>

static const double blur_floor = 0.001;

static size_t cell_count(const kz_first_records *records) {
    return (size_t)records->rows * (size_t)records->cols;
}

size_t kz_scored_units(const kz_first_records *records) {
    return records->regions ? (size_t)records->region_count : cell_count(records);
}

static int16_t log_in_steps(double value) {
    return (int16_t)lrint(log(value) / KZ_NEARNESS_STEP);
}

static bool measure_distances(const kz_first_records *records, const uint8_t *range,
                              kz_nearness *units, kz_error *error) {
    kz_grid grid = {.rows = records->rows,
                    .cols = records->cols,
                    .cell_width = 1,
                    .cell_height = records->aspect,
                    .metres_per_unit = 1};
    kz_distances *distances = kz_distances_create(&grid, range, 1, error);
    if (!distances)
        return false;
    int16_t farthest = log_in_steps(fmin(hypot(grid.cols, grid.rows * grid.cell_height), 1e6));
    for (size_t unit = 0; unit < kz_scored_units(records); unit++)
        units[unit].logs[KZ_LOG_DISTANCE] = farthest;
    for (int col = 0; col < grid.cols; col++) {
        const double *column = kz_distances_column(distances, col);
        for (int row = 0; row < grid.rows; row++) {
            size_t cell = (size_t)row * (size_t)grid.cols + (size_t)col;
            if (column[row] > 1e6 || (records->regions && records->regions[cell] == KZ_NO_REGION))
                continue;
            size_t unit = records->regions ? (size_t)records->regions[cell] : cell;
            int16_t here = log_in_steps(column[row] > 1 ? column[row] : 1);
            if (here < units[unit].logs[KZ_LOG_DISTANCE])
                units[unit].logs[KZ_LOG_DISTANCE] = here;
        }
    }
    kz_distances_free(distances);
    return true;
}

static bool average_by_region(const kz_first_records *records, const float *blurred, int term,
                              kz_nearness *units, kz_error *error) {
    struct {
        double sum, cells;
    } *regions = kz_allocate((size_t)records->region_count, sizeof *regions, error);
    if (!regions)
        return false;
    for (size_t cell = 0; cell < cell_count(records); cell++)
        if (records->regions[cell] != KZ_NO_REGION) {
            regions[records->regions[cell]].sum += blurred[cell];
            regions[records->regions[cell]].cells++;
        }
    for (int i = 0; i < records->region_count; i++)
        units[i].logs[term] = log_in_steps(blur_floor + regions[i].sum / fmax(regions[i].cells, 1));
    free(regions);
    return true;
}

static bool measure_blur(const kz_first_records *records, const uint8_t *range, int term, double sd,
                         kz_nearness *units, kz_error *error) {
    size_t cells = cell_count(records);
    float *blurred = kz_allocate(cells, sizeof *blurred, error);
    if (!blurred)
        return false;
    for (size_t cell = 0; cell < cells; cell++)
        blurred[cell] = range[cell];
    bool ok = kz_blur(blurred, records->rows, records->cols, sd, sd / records->aspect, error);
    if (ok && records->regions) {
        ok = average_by_region(records, blurred, term, units, error);
    } else if (ok) {
        int16_t beyond = log_in_steps(blur_floor);
        for (size_t cell = 0; cell < cells; cell++)
            units[cell].logs[term] =
                (int16_t)(blurred[cell] > 0 ? log_in_steps(blur_floor + blurred[cell]) : beyond);
    }
    free(blurred);
    return ok;
}

bool kz_measure_nearness(const kz_first_records *records, int period, kz_nearness *units,
                         kz_error *error) {
    uint8_t *range = kz_allocate(cell_count(records), 1, error);
    if (!range)
        return false;
    for (size_t cell = 0; cell < cell_count(records); cell++)
        range[cell] = records->first[cell] <= period;
    bool ok = measure_distances(records, range, units, error) &&
              measure_blur(records, range, KZ_LOG_NARROW_BLUR, 1, units, error) &&
              measure_blur(records, range, KZ_LOG_WIDE_BLUR, 3, units, error);
    free(range);
    return ok;
}
